from job_setup import snakemake

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_json
from socialcore.common.settings import parse_recipe
from socialcore.features.resolve import prefetch_weights, resolve

recipe = parse_recipe(snakemake.params.recipe)
result = {"attempt": snakemake.params.attempt}
try:
    prefetch_weights(recipe)
except SocialcoreError as error:
    result["failure"] = str(error)
else:
    result["recipe"] = resolve(recipe).to_json()
write_json(snakemake.output.result, result)
