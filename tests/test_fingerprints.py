"""Edits to a copy of the code, and which fingerprints they change."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from socialcore.workflow.fingerprints import PACKAGE

DIGESTS = """
import json
from socialcore.common.recipe import Recipe
from socialcore.workflow.run import step
from socialcore.studies.caches import faces_key, features_key
from socialcore.tracking.bundle import scoring_digest

print(json.dumps({
    "faces": faces_key(),
    "geometry": features_key(Recipe("geometry")),
    "network": features_key(Recipe(network="alexnet", layer="conv2")),
    "extraction job": step("features.extract_features"),
    "fit job": step("fits.fit_models"),
    "report job": step("report.write_report"),
    "card job": step("ready.write_model_card"),
    "bundle": scoring_digest(),
}))
"""


def digests(root):
    return json.loads(subprocess.check_output([sys.executable, "-c", DIGESTS], cwd=root))


def changes(before, package):
    return {name for name, now in digests(package.parent).items() if now != before[name]}


def edit(file, old, new):
    text = file.read_text()
    assert old in text, "the edit would change nothing"
    file.write_text(text.replace(old, new))


@pytest.fixture(scope="module")
def before():
    return digests(PACKAGE.parent)


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "socialcore", ignore=shutil.ignore_patterns("*.npz"))


def test_comments_and_docstrings_change_nothing(before, package):
    for file in package.rglob("*.py"):
        reworded = re.sub(r'(?m)^( *""")(?=[A-Z`(])', r"\1Reworded. ", file.read_text())
        file.write_text(f"# A comment.\n\n{reworded}")
    assert digests(package.parent) == before


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("features/skin.py", "_PATCH = 26", "_PATCH = 30", {"geometry", "bundle"}),
        ("features/catalogue.py", '"AlexNet",', '"Alex\'s net",', {"bundle"}),
        ("features/catalogue.py", "(1, 4, 7, 9, 11)", "(1, 3, 7, 9, 11)", {"network", "bundle"}),
        ("fits/card.md", "{name}", "The model {name}", {"card job"}),
        ("report/page/templates/page.html.jinja", "<html", "<html hidden", {"report job"}),
        (
            "models/wording.py",
            '"class token"',
            '"first token"',
            {"report job", "card job", "bundle"},
        ),
    ],
)
def test_an_edit_changes_only_what_it_can_reach(before, package, file, old, new, changed):
    edit(package / file, old, new)
    assert changes(before, package) == changed


def test_an_errors_text_counts_for_nothing_but_its_type_does(before, package):
    edit(file := package / "features" / "backbone.py", "has no layer", "lacks the layer")
    assert changes(before, package) == set()
    edit(file, "raise SocialcoreError(", "raise ValueError(")
    assert {"network", "bundle"} <= changes(before, package)


def test_plumbing_discards_no_cache_and_alignment_discards_all(before, package):
    caches = {"faces", "geometry"}
    edit(package / "files.py", 'PARTIAL = ".partial-"', 'PARTIAL = ".half-"')
    changed = changes(before, package)
    assert "fit job" in changed
    assert not changed & caches
    edit(package / "faces" / "landmarks.py", "_ZOOM = 1.5", "_ZOOM = 2")
    assert caches | {"network"} <= changes(before, package)
