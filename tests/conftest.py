import csv
import os
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from socialcore.studies.demo.drawing import draw_face, sample_face

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
pytest_plugins = ["tests.browser"]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no weights, workflow or browser")


def pytest_configure(config):
    config.addinivalue_line("markers", "weights: needs a pretrained network")
    config.addinivalue_line("markers", "workflow: runs Snakemake, like all in tests/workflow")
    if config.option.quick:  # so a test that lacks its mark fails, and downloads nothing
        empty = tempfile.TemporaryDirectory()
        config.add_cleanup(empty.cleanup)
        os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": empty.name, "HF_HOME": empty.name}


def is_slow(item):
    is_marked = any(map(item.get_closest_marker, ["weights", "workflow"]))
    return is_marked or item.path.parent.name == "workflow" or "browser" in item.fixturenames


def pytest_collection_modifyitems(config, items):
    """The long files first, so that the workers finish together."""
    if config.option.quick:
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = [item for item in items if not is_slow(item)]
    slow = {item.path for item in items if is_slow(item)}
    items.sort(key=lambda item: (item.path.name != "test_demo.py", item.path not in slow))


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
