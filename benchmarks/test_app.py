"""The app, through its own server and a real browser. The photos are AMFD's."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("nicegui")

from socialcore import load_model
from tests.app.running import running
from tests.browser import browser, new_page  # noqa: F401


@pytest.fixture(scope="module")
def photos():
    if not os.environ.get("SOCIALCORE_DATA"):
        pytest.skip("needs AMFD: set SOCIALCORE_DATA")
    return sorted(Path(os.environ["SOCIALCORE_DATA"], "amfd", "images").iterdir())


def test_the_page_is_up(measure, side, new_page, tmp_path):  # noqa: F811
    """Beside importing torch. The aim is at most two seconds more."""
    page = new_page()

    def start():
        with running(tmp_path / "work") as app:
            page.goto(app.link)
            page.get_by_role("button", name="Score the photos").wait_for()
            app.process.kill()

    def import_torch():
        subprocess.run([sys.executable, "-c", "import torch"], check=True)

    measure("app_start", side, start if side == "socialcore" else import_torch, 1, "starts")


def test_a_preview_beside_scoring_a_photo(measure, side, photos, tmp_path):
    if side == "baseline":
        scorer = load_model(device="cpu")
        measure("app_preview", side, lambda: scorer.score(photos[0]), 1, "photos", rounds=7)
        return
    strengths = itertools.cycle([-2, -1, 1, 2])
    with running(tmp_path / "work") as app:
        (app.folder / "a.jpg").write_bytes(photos[0].read_bytes())

        def preview():
            asked = {"photo": "a.jpg", "trait": "trustworthy", "model": "ready-3"}
            assert app.ask("GET", "/preview", params=asked | {"strength": next(strengths)}).ok

        measure("app_preview", side, preview, 1, "photos", reach=3, rounds=7)


@pytest.mark.scale
def test_a_thousand_photos_leave_memory_flat(measure, photos, new_page, tmp_path):  # noqa: F811
    """With `ready-fast`. The server's memory is read from Linux's /proc."""
    (folder := tmp_path / "photos").mkdir()
    for number, photo in zip(range(1000), itertools.cycle(photos)):
        (folder / f"{number}.jpg").write_bytes(photo.read_bytes())
    page = new_page()
    page.set_default_timeout(1_800_000)
    used = []
    with running(tmp_path / "work") as app:

        def note_memory():
            status = Path(f"/proc/{app.process.pid}/status").read_text()
            used.append(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024)

        def score():
            page.get_by_role("button", name="Score the photos").click()
            page.get_by_text(re.compile(r"Scoring: \d{3} of")).wait_for()
            note_memory()
            page.get_by_text(re.compile(r"Scoring: 9\d\d of")).wait_for()
            note_memory()
            page.get_by_text("Photos scored: 1,000 of 1,000.").wait_for()

        page.goto(app.link)
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Choose a folder").click()
        chooser.value.set_files(folder)
        page.get_by_text("Files added: 1000").wait_for()
        page.get_by_role("combobox", name="Model").click()
        page.get_by_role("option", name="The quick ready model").click()
        info = measure("app_1000", "socialcore", score, 1000, "photos", rounds=1, warm=False)
    info["notes"] = ["{:.0f} MB after a hundred, {:.0f} MB after 900".format(*used)]
    assert used[1] < 1.1 * used[0]
