from job_setup import planned_images, snakemake

from socialcore.common.files import write_json

write_json(snakemake.output.outcomes, planned_images().find_faces(snakemake.wildcards.shard))
