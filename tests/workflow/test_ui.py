"""docs/tracking.md's steps, in MLflow's UI as `socialcore ui` starts it."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest

from socialcore import SocialcoreError
from socialcore.cli.tracking import ui

ROOT = Path(__file__).parents[2]
PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="module")
def links(finished, free_port):
    port = free_port()
    environment = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
    process = subprocess.Popen(
        [sys.executable, "-m", "socialcore", "ui", "--port", str(port)],
        cwd=finished.folder,
        env=environment | {"PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        said = "".join(takewhile(lambda line: "Ctrl+C" not in line, process.stderr))
        for _ in range(PATIENCE // 500):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            assert process.poll() is None, said
            time.sleep(0.5)
        yield dict(re.findall(r"(\w+) of mine: (\S+)", said))
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def page(new_page):
    page = new_page()
    page.set_default_timeout(PATIENCE)
    return page


@pytest.fixture(scope="module")
def reported(finished):
    """The report's r and interval for `happy`, by fit."""
    table = pd.read_csv(finished.out / "analysis" / "accuracy.csv").query("trait == 'happy'")
    return table.set_index("features")[["pearson", "pearson_low", "pearson_high"]]


def figures_beside(page, metric):
    """By where they are drawn, since the table of metrics has no rows in its markup."""
    label = page.get_by_role("link", name=metric, exact=True).bounding_box()
    cells = page.get_by_text(re.compile(r"^-?\d+(\.\d+)?$")).evaluate_all(
        "cells => cells.filter(c => !c.closest('table'))"  # params, scrolled out of sight
        ".map(c => ({text: c.textContent, ...c.getBoundingClientRect().toJSON()}))"
    )
    middle = label["y"] + label["height"] / 2
    beside = sorted((c["x"], c["text"]) for c in cells if c["top"] < middle < c["bottom"])
    return [float(text) for _, text in beside]


def test_the_steps_compare_one_traits_fits_by_the_reports_r(links, page, reported, tmp_path):
    steps = (ROOT / "docs" / "tracking.md").read_text(encoding="utf-8")
    search = re.search(r"`(params\.trait[^`]*)`", steps)[1].replace("attractive", "happy")
    page.goto(links["Runs"])
    page.get_by_role("link", name="fusion: ../très gai").wait_for()
    page.get_by_role("columnheader", name="cv_pearson_low").first.wait_for()
    page.screenshot(path=tmp_path / "runs.png")
    page.get_by_test_id("search-box").fill(search)
    page.keyboard.press("Enter")
    page.get_by_text("2 matching runs").wait_for()
    page.locator(".ag-header-select-all input:visible").first.click()
    page.get_by_role("button", name="Compare", exact=True).click()

    page.locator(".parcoords .axis-title").first.wait_for()
    assert page.locator(".parcoords .axis-title").all_text_contents()[-1] == "cv_pearson"
    page.screenshot(path=tmp_path / "compare.png")

    names = page.locator("tr", has_text="Run Name:").locator("td").all_text_contents()
    fits = [name.removesuffix(": happy") for name in names]
    assert sorted(fits) == ["fusion", "geometry"]
    page.get_by_role("link", name="cv_pearson_low").scroll_into_view_if_needed()
    page.screenshot(path=tmp_path / "metrics.png")
    for key, figures in reported.loc[fits].items():
        assert figures_beside(page, f"cv_{key}") == pytest.approx(list(figures), abs=0.00051)
    leads = figures_beside(page, "cv_pearson_vs_champion")
    r = reported.loc[fits, "pearson"]
    assert leads == pytest.approx(list(r - r.max()), abs=0.00051)
    assert "Something went wrong" not in page.locator("body").inner_text()
    page.get_by_role("link", name="cv_pearson_low").hover()
    page.mouse.wheel(0, 250)
    page.get_by_role("link", name="pearson", exact=True).scroll_into_view_if_needed()
    assert len(figures_beside(page, "pearson")) == 2


def test_two_clicks_keep_the_r_columns_and_the_training_view(links, page):
    column = page.get_by_role("columnheader", name="cv_pearson_low").first
    page.goto(links["Runs"])
    page.get_by_role("button", name="Override saved view").click()
    page.get_by_role("link", name="fusion: happy").click()
    page.get_by_role("link", name="Evaluation runs").wait_for()  # of the GenAI view
    page.get_by_text("Model training", exact=True).click()
    column.wait_for()
    page.reload()
    column.wait_for()
    page.get_by_role("link", name="fusion: happy").click()
    page.get_by_test_id("experiment-runs-link").click()  # the breadcrumb
    column.wait_for()
    assert not page.get_by_role("link", name="Evaluation runs").count()
    page.goto(links["Runs"].partition("?")[0])
    page.get_by_role("button", name="Views").click()
    page.get_by_text("Fits by accuracy", exact=True).click()
    page.get_by_role("button", name="Override saved view").wait_for()


def test_a_versions_page_says_what_it_is(links, page, reported, tmp_path):
    page.goto(links["Models"])
    page.get_by_role("button", name="Try it now").click()  # MLflow's greeting
    page.get_by_role("link", name="socialcore-mine-happy").click()
    page.get_by_text("Use the version whose alias is champion").wait_for()
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("link", name="geometry-happy").wait_for()  # its logged model
    page.get_by_text("Limits:", exact=True).scroll_into_view_if_needed()
    page.screenshot(path=tmp_path / "version.png")
    text = page.locator("body").inner_text()
    for words in (
        "SIMULATED",
        "Trait: happy",
        "Fit: geometry (PCA and ridge",
        "Faces: 38,",
        "r = {:.2f} [{:.2f}, {:.2f}]".format(*reported.loc["geometry"]),
        "never what a person is like",
        "No commercial use",
        "no licence is stated",
    ):
        assert words in text


def test_a_taken_port_suggests_another(finished, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SocialcoreError, match=r"is taken.*--port \d+"),
    ):
        ui(finished.out.parent, taken.getsockname()[1])
