from job_setup import snakemake

from socialcore.common.files import write_text
from socialcore.common.study_settings import StudySettings
from socialcore.studies.download import fetch_omi
from socialcore.studies.public import resolve

settings = StudySettings(**snakemake.params.settings)
fetch_omi(settings)
images, ratings, _ = resolve(settings)
write_text(snakemake.output.listing, f"{images}\n{ratings.absolute()}\n")
