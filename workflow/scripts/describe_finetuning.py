from job_setup import snakemake

from socialcore.common.files import read_json
from socialcore.common.tables import read_table
from socialcore.report.sections import write_section
from socialcore.report.training import finetune_section
from socialcore.tracking.experiments import finetuning_run, write_record

features = snakemake.wildcards.features
table = read_table(snakemake.input.comparison)
history = read_json(snakemake.input.history)
write_section(snakemake.output.section, finetune_section(features, table, history))
run = finetuning_run(features, table, history, snakemake.input.comparison)
write_record(snakemake.output.run, run)
