from job_setup import snakemake

from socialcore.common.errors import SocialcoreError
from socialcore.studies.results import ResultFiles, write_tracked
from socialcore.tracking.record import record_study

files = ResultFiles(**vars(snakemake.input))
if not record_study(files, snakemake.params.uri):
    raise SocialcoreError("The fits are out of date. Run again with --forcerun fit_models.")
write_tracked(snakemake.output.listing, files)
