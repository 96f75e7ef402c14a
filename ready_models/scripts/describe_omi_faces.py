import numpy as np
from job_setup import snakemake

from socialcore.common.files import atomic
from socialcore.features.matrix import read_matrix

with atomic(snakemake.output.descriptors) as scratch:
    np.save(scratch, read_matrix(snakemake.input.matrix).matrix.astype(np.float16))
