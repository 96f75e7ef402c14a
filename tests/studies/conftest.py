import csv

import openpyxl
import pytest

from socialcore.config.study import TableSettings
from socialcore.studies.ratings import read_ratings


@pytest.fixture
def save(tmp_path):
    """Write text, rows, or a workbook's {sheet: rows} to a file."""

    def write(content, name="ratings.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        elif isinstance(content, dict):
            workbook = openpyxl.Workbook(write_only=True)
            for title, rows in content.items():
                sheet = workbook.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            workbook.save(path)
        else:
            with path.open("w", newline="", encoding="utf-8") as stream:
                csv.writer(stream).writerows(content)
        return path

    return write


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
