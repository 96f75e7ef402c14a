import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_in(root, *names):
    paths = [path for name in names for path in [root / name, *(root / name).rglob("*")]]
    return {p.relative_to(root) for p in paths if p.is_file() and "__pycache__" not in p.parts}


def test_the_wheel_holds_the_package_and_the_workflow(installed):
    workflow = files_in(ROOT, "Snakefile", "config.yaml", "workflow", "envs", "profiles")
    expected = files_in(ROOT, "socialcore") | {"socialcore/_workflow" / file for file in workflow}
    assert files_in(installed, "socialcore") == expected
    assert Path("socialcore/ready/ready-2.npz") in expected


def test_the_wheel_is_under_4_mb(installed):
    (wheel,) = installed.parent.glob("*.whl")
    assert wheel.stat().st_size < 4_000_000


@pytest.mark.workflow
def test_the_wheels_workflow_runs_in_an_empty_folder(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    command = [sys.executable, "-m", "socialcore"]
    subprocess.run([*command, "init"], cwd=tmp_path, check=True)
    assert subprocess.run([*command, "init"], cwd=tmp_path).returncode == 1
    small = ["results/demo/ratings.csv", "--config", "demo={faces: 25, views: 1}"]
    subprocess.run([*command, "run", *small], cwd=tmp_path, check=True, capture_output=True)
    assert len((tmp_path / small[0]).read_text().splitlines()) == 26
