from job_setup import snakemake

from socialcore.common.study_settings import StudySettings
from socialcore.studies.download import fetch_omi

fetch_omi(StudySettings(**snakemake.params.settings))
