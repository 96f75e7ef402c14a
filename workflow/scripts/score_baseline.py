from job_setup import snakemake

from socialcore.common.files import write_json
from socialcore.features.matrix import read_matrix
from socialcore.paper.selection import score_candidate
from socialcore.studies.fitting import make_problem
from socialcore.studies.sample import read_sample

name = snakemake.wildcards.features
stored = read_matrix(snakemake.input.matrix)
problem = make_problem(read_sample(snakemake.input), name, {name: stored})
table = score_candidate(problem, snakemake.params.repeats, snakemake.params.seed)
kind = stored.recipe.kind
table = table.assign(layer="", pool="whole", values=stored.matrix.shape[1], depth=None, family=kind)
write_json(snakemake.output.scores, {"title": kind, "scores": table.to_dict("list")})
