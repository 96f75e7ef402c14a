"""Each part of the app in a real browser, from simulated files to its download."""

import io
import re
import shutil
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from socialcore.studies.demo.drawing import draw_face, sample_face
from tests.app.running import running

LONG = 240_000
ODD = "=1+1 <img src=x onerror=alert(1)> é.png"
HINTS = {
    "Average": "Make one face",
    "Prepare": "Align the",
    "Morph": "Make even",
    "Transform": "Give two further",
}
QUICK = "The quick ready model, a little less accurate"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Twenty-four faces, and single ratings whose headers do not say which column is the rater."""
    folder = tmp_path_factory.mktemp("files")
    (folder / "faces").mkdir()
    rng = np.random.default_rng(0)
    rows = []
    for number in range(24):
        face = sample_face(rng)
        Image.fromarray(draw_face(face, size=256)).save(folder / "faces" / f"f{number:02}.png")
        for rater in range(4):
            rating = np.clip(round(4 + 2.5 * face.smile + rng.normal(0, 0.4)), 1, 7)
            rows.append([f"p{rater}", f"f{number:02}", rating])
    table = pd.DataFrame(rows, columns=["<b>x</b>", "face", "happy"])
    table.to_csv(folder / "ratings.csv", index=False)
    (folder / "few").mkdir()
    for name in ("f00.png", "f01.png"):
        (folder / "few" / name).write_bytes((folder / "faces" / name).read_bytes())
    (Image.open(folder / "faces/f02.png").point(lambda v: v // 4)).save(folder / "few" / ODD)
    (folder / "few" / "broken.jpg").write_text("no picture")
    return folder


@pytest.fixture
def app(tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "config.yaml").write_text("{features: [geometry], evaluation: {repeats: 2}}")
    with running(folder) as started:
        yield started


@pytest.fixture
def page(new_page, app):
    expect.set_options(timeout=60_000)
    page = new_page()
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: pytest.fail("A file's name was run as a script."))
    page.goto(app.link)
    return page


def add(page, slot, path):
    zone = page.locator(f"[data-slot={slot}]")
    with page.expect_file_chooser() as chooser:
        zone.get_by_text("Choose a folder" if path.is_dir() else "Choose files").click()
    chooser.value.set_files(path)
    expect(zone).to_contain_text("Files added")


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name):
    link = page.get_by_role("link", name=name)
    link.wait_for(timeout=LONG)
    with page.expect_download() as download:
        link.click()
    assert download.value.suggested_filename == link.get_attribute("href").rpartition("/")[2]
    return io.BytesIO(download.value.path().read_bytes())


def command_of(page):
    return page.locator(".command").text_content()


@pytest.mark.weights
def test_from_photos_to_a_spreadsheet(page, app, files):
    assert page.locator("body").inner_text().split("\n")[1].startswith("These are impressions")
    press(page, "Score the photos")
    expect(page.get_by_text("First add some photos.")).to_be_visible()
    add(page, "score_photos", files / "few")
    choose(page, "Model", QUICK)
    page.get_by_role("button", name="Score the photos").dblclick()
    expect(page.get_by_role("heading", name="Result")).to_be_visible()
    page.reload()
    workbook = openpyxl.load_workbook(downloaded(page, "Download for Excel"))

    assert [folder.name for folder in (app.folder / "scores").iterdir()] == ["1"]

    rows = page.locator(".q-table tbody tr")
    expect(rows.filter(has_text="broken.jpg")).to_contain_text("Not scored: not an image.")
    expect(rows.filter(has_text=ODD)).to_contain_text("The photo is dark")
    page.wait_for_function("document.querySelector('.q-table img').naturalWidth > 0")
    page.get_by_role("button", name="dominant", exact=True).press("Enter")
    expect(rows.first).to_contain_text("broken.jpg")
    shown = [float(text) for text in rows.locator("td:nth-child(4)").all_inner_texts()[1:]]

    app.repeat(command_of(page))
    again = openpyxl.load_workbook(app.folder / "scores/1/again.xlsx")
    for sheet in ("Scores", "About"):
        assert list(workbook[sheet].values) == list(again[sheet].values)
    scores = pd.read_excel(app.folder / "scores/1/again.xlsx")["dominant"]
    assert shown == pytest.approx(sorted(scores.dropna()), abs=0.006)
    assert "never what a person is like" in str(list(workbook["About"].values))


@pytest.mark.workflow
def test_from_ratings_to_a_report_and_new_scores(page, app, files):
    page.get_by_role("tab", name="Study").click()
    add(page, "study_photos", files)
    choose(page, "The photos in use", f"Set 1: {files.name}/faces (24 files)")
    add(page, "ratings", files / "ratings.csv")
    page.locator(".cells th").get_by_role("button", name="<b>x</b>").click()
    expect(page.locator(".summary")).to_contain_text("4 raters gave 96 ratings")
    page.reload()
    press(page, "This is right: fit the model")
    assert b"Methods" in downloaded(page, "Download the report").read()
    expect(page.frame_locator("iframe").get_by_role("heading", name="Methods")).to_be_attached()
    shown = float(page.locator(".q-table tbody td:nth-child(2)").inner_text())

    config = downloaded(page, "Download config.yaml").read()
    assert config == (app.folder / "studies/1/config.yaml").read_bytes()
    app.repeat(f"{command_of(page)} --cores 2 -- results/study-1/work/scores/fusion.csv")
    scores = pd.read_csv(app.folder / "results/study-1/work/scores/fusion.csv")
    assert shown == pytest.approx(scores["cv_pearson"][0], abs=0.006)
    assert shown > 0.5

    press(page, "Score other photos with this model")
    page.get_by_role("button", name="Score the photos").wait_for()
    add(page, "score_photos", files / "few")
    press(page, "Score the photos")
    table = pd.read_csv(downloaded(page, "Download as CSV"))
    assert "--model=studies/1/model.npz" in command_of(page)
    assert table.iloc[:, 3].dropna().between(1, 7).all()
    assert list(table["status"]).count("ok") == 3


def assert_repeats(page, app, count):
    """The zip holds so many pictures, and they are those that its command makes."""
    with zipfile.ZipFile(downloaded(page, "Download the set")) as archive:
        made = {name.partition("pictures/")[2]: archive.read(name) for name in archive.namelist()}
    app.repeat(command := command_of(page))
    again = app.folder / re.search(r"stimuli/\d+/again", command)[0]
    pictures = {name for name in made if name.endswith(".png")}
    assert pictures == {file.relative_to(again).as_posix() for file in again.rglob("*.png")}
    for name in pictures:
        np.testing.assert_array_equal(Image.open(io.BytesIO(made[name])), Image.open(again / name))
    assert len(pictures) == count
    expect(page.locator(".gallery img")).to_have_count(count)
    (manifest,) = (name for name in made if name.endswith(".csv"))
    tables = (pd.read_csv(file) for file in (io.BytesIO(made[manifest]), again / manifest))
    pd.testing.assert_frame_equal(*(table.drop(columns="file") for table in tables))


@pytest.mark.weights
def test_from_a_slider_to_a_set_of_edits(page, app, files):
    page.get_by_role("tab", name="Stimuli").click()
    add(page, "faces", files / "faces" / "f00.png")
    choose(page, "Model", QUICK)
    page.locator("img[alt=Edited][src*=ready-fast]").wait_for()
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.get_by_text("Edited at a strength of +1.25")).to_be_visible()
    sources = (page.get_by_alt_text(name).get_attribute("src") for name in ("Original", "Edited"))
    original, edited = (
        np.array(Image.open(io.BytesIO(app.ask("GET", s).content)), int) for s in sources
    )
    assert 0 < np.abs(edited - original).mean() < 10
    press(page, "Make the set")
    assert_repeats(page, app, 3)
    assert "--strength=1.25" in command_of(page)


def test_averages_morphs_transforms_and_prepared_photos(page, app, files):
    page.get_by_role("tab", name="Stimuli").click()
    add(page, "faces", files / "few")
    for number, (kind, count) in enumerate(
        {"Average": 1, "Prepare": 3, "Morph": 7, "Transform": 3}.items(), 1
    ):
        page.get_by_role("radio", name=kind).click()
        page.get_by_text(HINTS[kind]).wait_for()
        if kind == "Morph":
            choose(page, "From this photo", "few/f00.png")
        if kind == "Transform":
            add(page, "start", files / "faces" / "f03.png")
            add(page, "end", files / "faces" / "f04.png")
        press(page, "Make the set")
        expect(page.locator(".command")).to_contain_text(f"stimuli/{number}/")
        assert_repeats(page, app, count)
    expect(page.get_by_text("broken.jpg is left out: not an image.").first).to_be_visible()
    choose(page, "Showing", "result 1 · Average, Set 1: few (4 files)")
    expect(page.locator(".gallery img")).to_have_count(1)


def test_work_shows_its_progress_and_can_be_cancelled_and_a_restart_keeps_it(
    new_page, tmp_path, files
):
    expect.set_options(timeout=60_000)
    page = new_page()
    with running(tmp_path / "work") as app:
        page.goto(app.link)
        page.get_by_role("tab", name="Stimuli").click()
        add(page, "faces", files / "faces")
        page.get_by_role("radio", name="Morph").click()
        page.get_by_label("How many pictures, counting the two photos").fill("999")
        press(page, "Make the set")
        expect(page.get_by_text(re.compile(r"Morphing: \d+ of 999, .* left"))).to_be_visible()
        expect(page.locator(".gallery img").first).to_be_attached()
        page.get_by_role("button", name="Cancel").press("Enter")
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        page.goto("about:blank")
    assert 0 < len(list((app.folder / "stimuli/1/pictures").glob("*.png"))) < 999
    with running(tmp_path / "work") as app:
        page.goto(app.link)
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        expect(page.get_by_label("How many pictures, counting the two photos")).to_have_value("999")
        page.goto("about:blank")


def test_a_whole_studys_folder_offers_its_table_and_its_subfolders(page, files, tmp_path):
    for view in ("front", "side"):
        shutil.copytree(files / "faces", tmp_path / "study" / view)
    (tmp_path / "study/means.csv").write_text(
        "face,happy\n" + "".join(f"f{n:02},{n % 7 + 1.5}\n" for n in range(24))
    )
    page.get_by_role("tab", name="Study").click()
    add(page, "study_photos", tmp_path / "study")
    page.get_by_label("The ratings in use").click()
    page.get_by_role("option", name="study/means.csv").click()
    expect(page.get_by_role("alert")).to_contain_text("in the list “The photos in use”, in step 1")
    page.get_by_label("The photos in use").click()
    names = [
        "Set 1: study (49 files)",
        *(f"Set 1: study/{v} (24 files)" for v in ("front", "side")),
    ]
    expect(page.get_by_role("option")).to_have_text(names)
    page.get_by_role("option", name="study/front").click()
    expect(page.get_by_text("24 faces have a rating and an image")).to_be_visible()
