from job_setup import planned_images, snakemake

from ready_models.shipping import fit_shipped, write_shipped
from socialcore.studies.locate import data_root
from socialcore.studies.sample import read_sample

sample = read_sample(snakemake.input)
images = planned_images()
model = fit_shipped(sample, images, snakemake.wildcards.name, snakemake.params.device)
write_shipped(snakemake.output.model, model, sample, images, data_root(), snakemake.params.device)
