"""Draw the guides' pictures: python docs/draw_pictures.py FOLDER

FOLDER is one in which the guides' commands have been typed, with four of OMI's faces in photos/.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw
from playwright.sync_api import Page, sync_playwright

import socialcore

DOCS = Path(__file__).parent
FOLDER = Path(sys.argv[1]).absolute()
# The parts of MLflow's pages to show.
TABLE = {"x": 275, "y": 310, "width": 1045, "height": 265}
DESCRIPTION = {"x": 200, "y": 0, "width": 1130, "height": 800}


def grid(rows: dict[str, list[Path]], side: int, name: str) -> None:
    step = side + 28
    sheet = Image.new("RGB", (side * max(map(len, rows.values())), step * len(rows)), "white")
    for y, (label, row) in enumerate(rows.items()):
        ImageDraw.Draw(sheet).text((2, y * step + 6), label, "black", font_size=16)
        for x, file in enumerate(row):
            sheet.paste(Image.open(file).resize((side - 4,) * 2), (x * side + 2, y * step + 28))
    sheet.save(DOCS / name, quality=88)


def shrunk(file: Path, name: str) -> None:
    Image.open(file).convert("RGB").quantize(method=Image.Quantize.MEDIANCUT).save(DOCS / name)


def run_workflow(*options: str) -> None:
    subprocess.run([sys.executable, "-m", "socialcore", "run", *options], cwd=FOLDER, check=True)


def mlflow_pages(page: Page, scratch: Path) -> None:
    command = [sys.executable, "-m", "socialcore", "ui", "--port", "5087"]
    with subprocess.Popen(command, cwd=FOLDER, stderr=subprocess.PIPE, text=True) as server:
        try:
            runs, models = (re.search(r"http\S+", server.stderr.readline())[0] for _ in range(2))
            time.sleep(20)
            page.set_viewport_size({"width": 2400, "height": 680})
            page.goto(runs)
            page.get_by_role("link", name="informed: attractive").wait_for()
            page.screenshot(path=scratch / "runs.png", clip=TABLE)
            page.set_viewport_size({"width": 1800, "height": 800})
            page.goto(models)
            page.get_by_role("button", name="Try it now").click()
            page.get_by_role("link", name="socialcore-mine-attractive").click()
            page.get_by_role("link", name="Version 4").click()
            page.get_by_text("Nine in ten").wait_for()
            page.screenshot(path=scratch / "version.png", clip=DESCRIPTION)
        finally:
            server.terminate()
    shrunk(scratch / "runs.png", "mlflow-runs.png")
    shrunk(scratch / "version.png", "mlflow-version.png")


def trial(page: Page, scratch: Path) -> None:
    socialcore.write_task(FOLDER / "photos", ["trustworthy"], scratch / "task", checks=0)
    page.set_viewport_size({"width": 760, "height": 620})
    page.goto((scratch / "task/index.html").as_uri())
    while not page.locator("img").count():
        page.get_by_role("button").first.click()
        page.wait_for_timeout(1500)
    page.screenshot(path=DOCS / "task.jpg", quality=88)


faces = sorted(photo.stem for photo in (FOLDER / "photos").iterdir())
levels = {"Less trustworthy (strength -1.5)": "-1.5", "More trustworthy (strength +1.5)": "+1.5"}
edits = {key: [FOLDER / f"edited/{face}_{levels[key]}.png" for face in faces] for key in levels}
grid(edits, 220, "edited.jpg")
grid({"From 19.jpg to 42.jpg": sorted((FOLDER / "continuum").glob("*.png"))}, 190, "morph.jpg")
Image.open(FOLDER / "explained.png").save(DOCS / "explained.jpg", quality=85)
shutil.copy(FOLDER / "results/omi/sweep/comparison.svg", DOCS / "omi-sweep.svg")
run_workflow()
shutil.copy(FOLDER / "results/mine/figures/accuracy-by-trait-and-fit.svg", DOCS / "london.svg")
run_workflow("--config", "fits=[geometry, siglip2-ridge]")
with sync_playwright() as browser, TemporaryDirectory() as folder:
    tab = browser.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    trial(tab, Path(folder))
    mlflow_pages(tab, Path(folder))
