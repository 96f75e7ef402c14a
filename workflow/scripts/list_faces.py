from collections import ChainMap

from job_setup import snakemake

from socialcore.common.files import read_json
from socialcore.common.tables import write_table
from socialcore.studies.images import list_faces

outcomes = ChainMap(*map(read_json, snakemake.input.shards))
write_table(snakemake.output.faces, list_faces(read_json(snakemake.input.plan), outcomes))
