import re

import pytest
import yaml
from typer.testing import CliRunner

from socialcore.cli import app
from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import TableSettings
from socialcore.ratings.read import read_ratings


@pytest.fixture
def read(save):
    """Read a path, or content that is saved first, under the given keys."""

    def read(content, name="ratings.csv", **keys):
        path = content if hasattr(content, "exists") else save(content, name)
        return read_ratings(path, TableSettings(**keys))

    return read


@pytest.fixture
def means(read):
    """The same, as {trait: {face: mean}}."""

    def means(*args, **keys):
        table = read(*args, **keys).means
        return {trait: table[trait].dropna().round(9).to_dict() for trait in table}

    return means


@pytest.fixture
def ways(read):
    """The config lines that a refusal offers, each as keys."""

    def ways(*args, **keys):
        with pytest.raises(SocialcoreError, match="Tried on this file") as error:
            read(*args, **keys)
        return list(map(yaml.safe_load, re.findall(r"config:((?:\n {6}.*)+)", str(error.value))))

    return ways


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(app, ["ratings", *map(str, arguments)])
