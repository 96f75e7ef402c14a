import numpy as np
from job_setup import snakemake

from socialcore.common.files import read_json
from socialcore.common.recipe import read_recipe
from socialcore.features.geometry import NAMES
from socialcore.features.matrix import write_matrix
from socialcore.studies.info import cache_key

recipe = read_recipe(snakemake.input.recipe)
shard_of = {key: shard for shard in snakemake.input.shards for key in np.load(shard)}
planned = (row for row in read_json(snakemake.input.plan)["rows"] if row["status"] == "ok")
keys = {row["face"]: cache_key(row) for row in planned if cache_key(row) in shard_of}
rows = (np.load(shard_of[key])[key] for key in keys.values())
names = NAMES if recipe.kind == "geometry" else None
write_matrix(snakemake.output.matrix, list(keys), rows, recipe, names)
