import csv
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from socialcore.studies.demo.drawing import draw_face, sample_face

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
pytest_plugins = ["tests.browser"]


def pytest_collection_modifyitems(items):
    """The long files first, so that two workers finish together."""
    items.sort(
        key=lambda item: (item.path.name != "test_demo.py", item.path.parent.name != "workflow")
    )


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SOCIALCORE_DATA"):
        pytest.skip("needs the real studies: set SOCIALCORE_DATA")
    return Path(os.environ["SOCIALCORE_DATA"]).absolute()


@pytest.fixture(scope="session")
def drawings():
    """Simulated faces, 320 px a side."""
    rng = np.random.default_rng(7)
    return [draw_face(sample_face(rng), size=320) for _ in range(6)]


@pytest.fixture(scope="session")
def aligned(drawings):
    from socialcore.faces.find import open_photo

    return [open_photo(drawing)[1] for drawing in drawings]


@pytest.fixture(scope="session")
def demo_model_file():
    """Format version 1, fitted on the simulated demo. It stays as it is for good."""
    return Path(__file__).parent / "data" / "demo-v1.npz"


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
