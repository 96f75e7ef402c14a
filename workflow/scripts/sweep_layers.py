from typing import Any

from job_setup import planned_images, snakemake

from socialcore.common.files import read_json, write_json
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import SweepSettings, parse_recipe
from socialcore.features.backbone import Backbone
from socialcore.features.catalogue import network_of
from socialcore.paper.sweep import load_backbone, sweep_network
from socialcore.studies.fitting import make_problem
from socialcore.studies.sample import read_sample

name = snakemake.wildcards.features
params = snakemake.params
recipe = parse_recipe(params.recipe, *snakemake.input.trained)
download: dict[str, Any] = next(map(read_json, snakemake.input.downloaded), {})
if "recipe" in download:  # then a failure to load it is an error, and never a finding
    backbone: Backbone | str = Backbone(Recipe.from_json(download["recipe"]), params.device)
else:
    backbone = params.obstacle or download.get("failure") or load_backbone(recipe, params.device)

swept: dict[str, Any] = {"not_measured": backbone, "scores": None}
if isinstance(backbone, str):
    log.warning(f"{name} is not measured. {backbone}")
else:
    sample = read_sample(snakemake.input)
    faces = planned_images().faces(sample.rated.index)
    problem = make_problem(sample, name, {})
    swept = sweep_network(backbone, faces, problem, SweepSettings(**params.settings), params.seed)
write_json(snakemake.output.scores, {"title": network_of(recipe.network).title, **swept})
