from job_setup import by_stem, snakemake

from socialcore.common.files import read_json
from socialcore.common.tables import write_table
from socialcore.paper.selection import summarise_sweeps
from socialcore.report.sections import write_section
from socialcore.report.sweep import sweep_section
from socialcore.tracking.experiments import sweep_run, write_record

repeats = snakemake.params.repeats
sweeps = by_stem(read_json, snakemake.input.networks + snakemake.input.baselines)
tables = summarise_sweeps({name: sweep["scores"] for name, sweep in sweeps.items()})
files = [getattr(snakemake.output, name) for name in tables]
for file, table in zip(files, tables.values(), strict=True):
    write_table(file, table)
write_section(snakemake.output.section, sweep_section(sweeps, repeats, **tables))
write_record(snakemake.output.run, sweep_run(sweeps, tables, repeats, files))
