import shutil
from pathlib import Path

from job_setup import planned_images, snakemake

from socialcore.common.files import digest, file_digest, write_json
from socialcore.common.settings import FinetuneSettings
from socialcore.common.tables import write_table
from socialcore.features.matrix import read_matrix
from socialcore.paper.tuned_fit import tune_and_score
from socialcore.studies.fitting import write_fit
from socialcore.studies.sample import read_sample

params = snakemake.params
sample = read_sample(snakemake.input)
read = [
    snakemake.input.faces,
    snakemake.input.ratings,
    snakemake.input.folds,
    snakemake.input.matrix,
]
key = digest([*map(file_digest, read), params.settings, params.seed, params.device, params.code])
outcome, comparison, history = tune_and_score(
    sample,
    planned_images().faces(sample.rated.index),
    f"{snakemake.wildcards.features}-finetuned",
    read_matrix(snakemake.input.matrix),
    FinetuneSettings(**params.settings),
    seed=params.seed,
    device=params.device,
    weights=snakemake.output.weights,
    checkpoints=Path(params.checkpoints, key),
)
write_fit(outcome, snakemake.output)
write_table(snakemake.output.comparison, comparison)
write_json(snakemake.output.history, history)
shutil.rmtree(params.checkpoints, ignore_errors=True)
