"""Locks, set-up, and files and folders that are not the workflow's to write."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from socialcore import SocialcoreError
from socialcore.common.config import SCORES
from socialcore.common.recipe import Recipe
from socialcore.studies.lock import claim, clear_caches
from socialcore.tracking.bundle import environment

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", [SCORES, "not_yet_checked"])
def test_clean_refuses_during_any_run(tmp_path, name):
    claim(tmp_path / name)
    with pytest.raises(SocialcoreError, match="Another run"):
        clear_caches(tmp_path)


def test_a_run_leaves_the_users_folder_of_its_name_alone(own_study, tmp_path):
    study = own_study.copy(tmp_path)
    study.out.mkdir(parents=True)
    (study.out / "ratings.csv").write_text("mine")
    assert "would replace" in study.fail("results/mine/faces.csv")
    assert (study.out / "ratings.csv").read_text() == "mine"


def test_a_rerun_keeps_the_notes_among_the_contact_sheets(own_study, tmp_path):
    study = own_study.copy(tmp_path)
    study.run(target := "results/mine/contact_sheets")
    sheets = tmp_path / target
    (sheets / "notes.txt").write_text("mine")
    (sheets / "001.jpg").write_text("drawn on")
    (tmp_path / "faces" / "005.png").unlink()
    assert study.run(target)["draw_contact_sheets"] == 1
    (kept,) = sheets.glob("001-kept-*.jpg")
    assert kept.read_text() == "drawn on"
    assert {file.name for file in sheets.glob("[!.]*")} == {"001.jpg", kept.name, "notes.txt"}
    shutil.rmtree(sheets)
    study.run(target)
    assert (sheets / "001.jpg").exists()


def test_a_run_needs_no_home_to_write_to(own_study, tmp_path):
    (home := tmp_path / "home").touch()  # not even root can write under a file
    study = own_study.copy(tmp_path)
    env = ["env", "-u", "XDG_CACHE_HOME", f"HOME={home}", f"PYTHONPATH={ROOT}", sys.executable]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(study.config))
    command = [*env, "-m", "socialcore", "run", "results/mine/ratings.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (study.out / "ratings.csv").exists()


@pytest.mark.parametrize("locker", ["flock", "perl"])
def test_two_scripts_set_up_once_even_without_a_home(tmp_path, locker):
    """With a slow stand-in for Python, and each of the programs that can take the lock."""
    if not shutil.which(locker):
        pytest.skip(f"needs {locker}")
    (tools := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "cksum", "cp", "dirname", "mkdir", "rm", "sleep", "true", locker):
        (tools / name).symlink_to(shutil.which(name))
    steps = f"mkdir -p $HOME/.cache || exit; echo $2 >>{tmp_path}/steps; sleep 0.5"
    build = "[[ $2 == pip ]] || { mkdir -p $2/bin; cp $0 $2/bin/python; }"
    (tools / "python3").write_text(f"#!/usr/bin/env bash\n{steps}\n{build}\n")
    (tools / "python3").chmod(0o755)
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [shutil.copy(ROOT / "run", tmp_path), "true"]
    env = {"PATH": str(tools), "HOME": str(tmp_path / "run")}  # a file, so it is read-only
    both = [subprocess.Popen(command, env=env) for _ in range(2)]
    assert [script.wait() for script in both] == [0, 0]
    assert (tmp_path / "steps").read_text().split() == [str(tmp_path / ".environment"), "pip"]


def test_a_logged_model_takes_dlib_ready_built():
    logged = environment([Recipe("geometry")])
    *built, pip = logged["dependencies"]
    (dlib,) = (name for name in pip["pip"] if name.startswith("dlib=="))
    assert f"{dlib.replace('==', '=')}=cpu*" in built
    assert logged["channels"] == ["conda-forge"]
