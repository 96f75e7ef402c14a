from job_setup import files_named, snakemake

from socialcore.common.tables import write_table
from socialcore.features.matrix import read_matrix
from socialcore.models.file import read_model
from socialcore.report.sections import write_section
from socialcore.report.transfer import transfer_section
from socialcore.studies.check import measure_transfer
from socialcore.studies.info import read_info
from socialcore.studies.lookalikes import are_among
from socialcore.studies.sample import read_sample
from socialcore.tracking.experiments import transfer_run, write_record

info = read_info(snakemake.input.info)
target = read_sample(files_named("other/"))
ours = read_matrix(snakemake.input.descriptors).matrix
theirs = read_matrix(snakemake.input.other_descriptors).matrix
table = measure_transfer(
    [read_model(file) for file in snakemake.input.models],
    target,
    {file.stem: read_matrix(file).matrix for file in snakemake.input.other_matrices},
    are_among(theirs, ours, info.lookalikes),
    snakemake.params.traits,
)
write_table(snakemake.output.scores, table)
write_section(snakemake.output.section, transfer_section(table, info, target.info))
run = transfer_run(snakemake.wildcards.other, table, snakemake.output.scores)
write_record(snakemake.output.run, run)
