from job_setup import files_named, snakemake

from socialcore.common.files import write_json
from socialcore.common.messages import log
from socialcore.common.study_settings import StudySettings
from socialcore.studies.images import make_plan
from socialcore.studies.info import read_study, write_study
from socialcore.studies.pool import pool_studies
from socialcore.studies.results import label_simulated
from socialcore.studies.study import load_study

name = snakemake.wildcards.study
entry = snakemake.params.settings
if snakemake.input.drawn:
    entry["folder"] = snakemake.input.drawn[0].absolute()
settings = StudySettings(**entry)
members = [read_study(files_named(f"{member}/")) for member in settings.pool or []]
study = pool_studies(name, settings, members) if members else load_study(name, settings)
for note in study.info.notes:
    log.warning(note)
write_study(study, snakemake.output)
write_json(snakemake.output.plan, make_plan(study.info, study.matches, snakemake.params.shard_size))
label_simulated(snakemake.output.ratings.parent, study.info.simulated)
