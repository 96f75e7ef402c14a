from job_setup import snakemake

from socialcore.common.files import read_json
from socialcore.report.sections import write_section
from socialcore.report.training import network_section, untrained_section
from socialcore.tracking.experiments import RunRecord, training_run, write_record

network = snakemake.wildcards.network
if obstacle := snakemake.params.obstacle:
    section = untrained_section(network, obstacle)
    run = RunRecord(f"train {network}", {"not_measured": obstacle})
else:
    rows = read_json(snakemake.input.plan)["rows"]
    rated = {row.get(name) for row in rows for name in ("sha256", "key")}
    photos = read_json(snakemake.input.photos[0])["photos"]
    summary = read_json(snakemake.input.summary[0])
    section = network_section(network, summary, sum(photo["sha256"] in rated for photo in photos))
    run = training_run(network, summary, snakemake.input.summary[0])
write_section(snakemake.output.section, section)
write_record(snakemake.output.run, run)
