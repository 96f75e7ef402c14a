from job_setup import by_stem, snakemake

from socialcore.common.settings import EvaluationSettings
from socialcore.features.matrix import read_matrix
from socialcore.studies.fitting import fit_sample, write_fit
from socialcore.studies.sample import read_sample

outcome = fit_sample(
    read_sample(snakemake.input),
    snakemake.wildcards.fit,
    by_stem(read_matrix, snakemake.input.matrices),
    snakemake.params.prior,
    EvaluationSettings(**snakemake.params.evaluation),
)
write_fit(outcome, snakemake.output)
