"""A registered model scores from its bundled code, with the listed libraries alone."""

import json
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from socialcore import load_model
from socialcore.common.recipe import Recipe
from socialcore.models.shipped import SHIPPED
from socialcore.tracking.bundle import environment, zip_library

DATA = Path(__file__).parents[1] / "data"
OPTIONAL = {"pillow_avif"}  # used if it is there
SCORE = """
import builtins, json, sys

library, model, photo = sys.argv[1:]
sys.path.insert(0, library)
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
imported = set()
plain_import = builtins.__import__

def recording_import(name, globals=None, *rest, **keys):
    if (globals or {}).get("__name__", "").startswith("socialcore"):
        imported.add(name.partition(".")[0])
    return plain_import(name, globals, *rest, **keys)

builtins.__import__ = recording_import
from socialcore import load_model

status = load_model(model).score([open(photo, "rb").read()], details=True)["status"][0]
files = [m.__file__ for name, m in sys.modules.items() if name.startswith("socialcore")]
print(json.dumps([status, files, sorted(imported - sys.stdlib_module_names - {"socialcore"})]))
"""


def required(recipes):
    return {pin.partition("==")[0] for pin in environment(recipes)["dependencies"][-1]["pip"]}


@pytest.mark.parametrize("model", [DATA / "demo-v1.npz", SHIPPED["ready-fast"].model])
@pytest.mark.weights
def test_the_bundle_scores_with_the_listed_libraries(tmp_path, model):
    library = zip_library(tmp_path)
    command = [sys.executable, "-c", SCORE, library, model, DATA / "simulated-1.png"]
    status, files, imported = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert status == "ok"
    assert all(file.startswith(str(library)) for file in files)
    recipes = [block.recipe for block in load_model(model).model.blocks]
    assert "numpy" in imported
    distributions = packages_distributions()
    used = {distributions.get(name, [name])[0].lower() for name in set(imported) - OPTIONAL}
    assert used <= required(recipes)


@pytest.mark.parametrize(
    ("recipe", "further"),
    [
        (Recipe("geometry"), set()),
        (Recipe(network="facebook/dinov2-small", layer="block6"), set()),
        (Recipe(network="facebook/dinov2-small", layer="layernorm"), {"transformers"}),
        (Recipe(network="facebook/dinov2-small", layer="block6", weights="w.pt"), {"transformers"}),
        (Recipe(network="someone/another", layer="block6"), {"transformers"}),
        (Recipe(network="vgg16", layer="conv5_2"), {"torchvision"}),
        (Recipe(network="timm/resnet18.a1_in1k", layer="layer3"), {"timm", "torchvision"}),
        (Recipe(network="timm/inception_v3.tv_in1k", layer="Mixed_6c"), {"timm", "torchvision"}),
    ],
)
def test_large_libraries_are_required_only_where_they_are_used(recipe, further):
    names = required([recipe])
    assert names & {"timm", "transformers", "torchvision"} == further
    assert {"pillow", "mlflow"} <= names
