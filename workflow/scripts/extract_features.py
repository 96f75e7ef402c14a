import numpy as np
from job_setup import planned_images, snakemake

from socialcore.common.files import atomic, read_json
from socialcore.common.recipe import read_recipe

vectors = planned_images().shard_vectors(
    snakemake.wildcards.features,
    read_recipe(snakemake.input.recipe),
    snakemake.params.device,
    snakemake.wildcards.shard,
    read_json(snakemake.input.outcomes),
)
with atomic(snakemake.output.vectors) as scratch:
    np.savez(scratch, allow_pickle=False, **vectors)
