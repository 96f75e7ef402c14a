"""The reference follows the docstrings, and the release is named alike everywhere."""

import runpy
from pathlib import Path

import yaml

import socialcore

ROOT = Path(__file__).parents[2]


def test_the_reference_is_that_of_todays_docstrings():
    """After a change: python docs/write_api.py > docs/api.md"""
    written = runpy.run_path(str(ROOT / "docs" / "write_api.py"))["reference"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == written


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == socialcore.__version__
    assert f"## {socialcore.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
