from job_setup import snakemake

from socialcore.common.files import write_json
from socialcore.common.settings import parse_recipe
from socialcore.features.resolve import prefetch_weights, resolve

recipe = resolve(parse_recipe(snakemake.params.recipe, *snakemake.input.trained))
prefetch_weights(recipe)
write_json(snakemake.output.recipe, recipe.to_json())
