from job_setup import by_stem, snakemake

from socialcore.common.tables import write_table
from socialcore.features.matrix import read_matrix
from socialcore.studies.informed import ready_scores
from socialcore.studies.sample import read_sample

matrices = by_stem(read_matrix, snakemake.input.matrices)
scores = ready_scores(read_sample(snakemake.input), snakemake.params.prior, matrices)
write_table(snakemake.output.scores, scores.reset_index())
