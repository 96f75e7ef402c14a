"""What `socialcore run` and ./run print."""

import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from socialcore.cli.display import _IN_QUIET_JOBS, STAGES, LogHandler, read_log

ROOT = Path(__file__).parents[2]
RATINGS = "results/mine/ratings.csv"


def test_a_run_is_brief_and_ends_with_its_figure(finished, tmp_path):
    study = finished.copy(tmp_path)
    done = study.quietly("--forcerun", "list_faces")
    lines = done.stdout.splitlines()
    assert (done.returncode, len(lines) <= 30) == (0, True), done.stdout
    assert "Writing the report" in done.stdout
    assert sum(line.startswith("Faces: 38 ok") for line in lines) == 1
    fit = pd.read_csv(study.out / "champions.csv", index_col="trait")["features"]["(all)"]
    accuracy = pd.read_csv(study.out / "analysis" / "accuracy.csv", index_col=[0, 1])
    r, low, high = accuracy.loc[(fit, "(mean)"), ["pearson", "pearson_low", "pearson_high"]]
    assert lines[-8].startswith("  ../très gai: version ")
    assert lines[-7].startswith("  all traits: version ")
    assert "MLflow's champion stays with" in "".join(lines[-12:])
    assert lines[-5].startswith("Simulated")
    assert f"r = {r:.2f} (interval {low:.2f} to {high:.2f}) for the mean of 2 traits" in lines[-4]
    assert lines[-3] == "Report: results/mine/report.html"
    assert "socialcore score PHOTOS --model results/mine" in lines[-2]
    assert study.quietly().stdout.splitlines()[-5:] == lines[-5:]


def read_all(screen):
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    return shown.decode()


def test_a_terminal_gets_a_bar_and_a_file_is_named(own_study, tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    study = own_study.copy(tmp_path)
    with ThreadPoolExecutor() as pool:
        watched = pool.submit(read_all, screen)
        done = study.quietly("--config", "shard_size=9", "--", RATINGS, stderr=terminal)
        os.close(terminal)
    shown = watched.result()
    assert done.returncode == 0, shown
    assert "\rReading the study |" in shown
    assert shown.endswith(f"Ready: {RATINGS}\r\n")


@pytest.mark.parametrize("option", ["--dry-run", "--details"])
def test_snakemakes_output_is_one_option_away(own_study, tmp_path, option):
    assert "checkpoint check_study:" in own_study.copy(tmp_path).quietly(RATINGS, option).stdout


def test_touch_tells_of_no_fit(finished, tmp_path):
    study = finished.copy(tmp_path)
    done = study.quietly("--touch", "--forcerun", "fit_models", "--", "results/mine/metrics.csv")
    assert done.returncode == 0, done.stdout
    model, log = study.out / "models/fusion.npz", study.out / "logs/fit_models/fusion.log"
    assert model.stat().st_mtime > (finished.out / "models/fusion.npz").stat().st_mtime
    assert log.read_text() == (finished.out / "logs/fit_models/fusion.log").read_text()
    assert not [words for words in ("Fitting", "Agreement", "Ready") if words in done.stdout]


def test_a_failure_shows_its_cause_and_its_log(own_study, tmp_path):
    study = own_study.copy(tmp_path)
    (tmp_path / "ratings.csv").unlink()
    done = study.quietly(RATINGS)
    *_, cause, log = done.stdout.splitlines()
    assert done.returncode == 1
    assert cause.startswith("socialcore: error: The study's `ratings`")
    assert cause in (tmp_path / log.split()[-1]).read_text()
    done = study.quietly("results/nothing.txt")
    assert done.returncode == 1
    assert "No rule to produce results/nothing.txt" in done.stdout


def test_options_that_only_inform_print_as_ever(own_study, tmp_path):
    assert "track_fits" in own_study.copy(tmp_path).quietly("--list-rules").stdout


def test_a_fault_in_the_config_is_shown(own_study, tmp_path):
    done = own_study.copy(tmp_path).quietly("--config", "feature=[geometry]")
    assert (done.returncode, "Did you mean 'features'" in done.stdout) == (1, True)


def test_each_stage_begins_with_a_rule():
    rules = "".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    assert [rule for rule in STAGES if f" {rule}:\n" not in rules] == []


def test_a_log_is_read_without_its_progress_counts(tmp_path):
    count, cleared = "\rsiglip2 25/102", "\r              \r"
    (log := tmp_path / "job.log").write_text(f"One.\n{count}{cleared}Warning: two.\n{count}")
    assert read_log(log, 0) == (["One.", "Warning: two."], "siglip2 25/102", "")
    assert read_log(log, log.stat().st_mtime + 1) == ([], "", "")
    log.write_text(f"One.\n{count}{cleared}seconds=1.00 cpu=1.00\n")
    assert read_log(log, 0) == (["One."], "", "")


def test_the_checkout_and_python_may_have_a_space_in_their_paths(own_study, tmp_path, monkeypatch):
    study = own_study.copy(tmp_path / "my study")
    (code := tmp_path / "my code").mkdir()
    study.copy_code(code)
    (code / "environment").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(code / "environment" / "bin" / "python"))
    assert study.run(RATINGS)["check_study"] == 1


def test_the_script_refuses_a_space_before_it_sets_up(tmp_path):
    (folder := tmp_path / "my code").mkdir()
    done = subprocess.run([shutil.copy(ROOT / "run", folder)], capture_output=True, text=True)
    assert (done.returncode, "Move or rename this folder" in done.stderr) == (1, True)
    assert [path.name for path in folder.iterdir()] == ["run"]


def test_the_script_shows_that_setting_up_is_alive(tmp_path):
    """With no conda on the path, a stand-in for Python, and a clock that runs fast."""
    (tools := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "cksum", "cp", "dirname", "mkdir", "rm", "true", "perl"):
        (tools / name).symlink_to(shutil.which(name))
    sleep = shutil.which("sleep")
    python = f"[[ $2 == pip ]] && exit; {sleep} 3; mkdir -p $2/bin; cp $0 $2/bin/python"
    for name, body in {"python3": python, "sleep": f"{sleep} 0.05"}.items():
        (tools / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tools / name).chmod(0o755)
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [shutil.copy(ROOT / "run", tmp_path), "true"]
    done = subprocess.run(command, env={"PATH": str(tools)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "takes a few minutes.\n." in done.stderr


def test_a_file_gets_the_photos_done_and_the_time_left(tmp_path, capsys):
    """A job's bar goes to its log, and from there to a run whose output is no terminal."""
    program = (
        "import time; from pathlib import Path\n"
        "from socialcore.common.progress import track; from socialcore.workflow.job import log_to\n"
        f"log_to(Path({str(log := tmp_path / 'job.log')!r}))\n"
        "for photo in track(range(4), 'siglip2'):\n"
        "    time.sleep(2.6) if photo < 2 else __import__('os')._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program], env=os.environ | _IN_QUIET_JOBS, check=True)
    asked = SimpleNamespace(dryrun=True, verbose=False, debug_dag=False)
    display = LogHandler(common_settings=asked, settings=None)
    display._since = 0
    display._begin(SimpleNamespace(rule_name="extract_features", jobid=1, log=[log], output=[]))
    display.close()
    assert re.search(r"jobs\] siglip2 2/4, 00:\d\d left\n", capsys.readouterr().err)
