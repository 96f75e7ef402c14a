"""The reference follows the docstrings, and the release is named alike everywhere."""

import re
import runpy
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

import socialcore
from socialcore.cli import app
from socialcore.common.settings import Config
from socialcore.workflow.config import checked_config

ROOT = Path(__file__).parents[2]
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if b"```yaml" in page.read_bytes()]


def test_the_reference_is_that_of_todays_code():
    """After a change: python docs/write_reference.py"""
    written = runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]()
    for name, text in written.items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == socialcore.__version__
    assert f"## {socialcore.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_config_in_the_manual_is_valid(page):
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"(?s)```yaml\n(.*?)```", text):
        assert Config.model_validate(checked_config(yaml.safe_load(block))).study


def test_each_commands_summary_is_a_whole_sentence():
    summaries = [command.short_help for command in get_command(app).commands.values()]
    assert [summary for summary in summaries if not summary.endswith(".")] == []
