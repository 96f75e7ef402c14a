"""The guides as they are typed: on simulated stand-ins, and on the real London Set."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from socialcore.studies.demo.drawing import draw_face, sample_face
from tests.stimuli.participant import Participant
from tests.workflow.conftest import ROOT
from tests.workflow.manual import assert_printed, follow

PHOTOS = ["1.jpg", "15.jpg", "19.jpg", "42.jpg"]
FACES = 30


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """Drawn faces and simulated raters under the names that the guides use, with small settings."""
    folder = tmp_path_factory.mktemp("walks")
    rng = np.random.default_rng(0)

    def draw(face, name, view=0):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw_face(face, view, size=320)).save(folder / name, quality=95)

    for name in PHOTOS:
        draw(sample_face(rng), f"photos/{name}")
    faces = {f"{number:03}": sample_face(rng) for number in range(1, FACES + 1)}
    for name, face in faces.items():
        draw(face, f"london/neutral_front/{name}_03.jpg")
        if int(name) <= 12:
            draw(replace(face, smile=1), f"london/smiling_front/{name}_08.jpg", view=1)
    ids = [f"X{name}" for name in faces]
    liked = np.array([4 + 1.5 * face.smile for face in faces.values()])
    ratings = (liked + rng.normal(0, 1.2, (12, FACES))).round().clip(1, 7).astype(int)
    raters = pd.DataFrame({"rater_sex": ["female", "male"] * 6})
    raters.join(pd.DataFrame(ratings, columns=ids)).to_csv(
        folder / "london/london_faces_ratings.csv", index=False
    )
    about = {
        "face_id": ids,
        "face_age": [face.age for face in faces.values()],
        "face_sex": ["female", "male"] * (FACES // 2),
        "face_eth": np.where(liked > 4.5, "A", "B"),
    }
    pd.DataFrame(about).to_csv(folder / "london/london_faces_info.csv", index=False)

    config = yaml.safe_load((ROOT / "tests/workflow/small_paper.yaml").read_bytes())
    config["training"] |= {"images": ["london"], "identity": r"(\d+)_\d+\.jpg"}
    files = {"images": "london/neutral_front", "ratings": "london/london_faces_ratings.csv"}
    config["studies"] = {"omi": files | {"source": None, "features": ["geometry"]}}
    config |= {"evaluation": {"repeats": 2}, "analysis": {"resamples": 200, "permutations": 200}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


@pytest.fixture(scope="module")
def fitted(stand_ins):
    follow("fitting.md", stand_ins)
    return stand_ins


@pytest.mark.parametrize(
    ("page", "made"),
    [
        ("report.md", "results/mine/report.html"),
        ("tracking.md", "results/mine/models/siglip2-ridge.npz"),
        ("serving.md", "results/mlflow.db"),
        ("scoring.md", "explained.png"),
        ("python.md", "attractive-editor.npz"),
        ("paper.md", "results/omi/visualisation/shapes.png"),
        ("install.md", "run"),
    ],
)
def test_a_guide_runs_and_prints_what_it_says(fitted, page, made):
    follow(page, fitted)
    assert (fitted / made).is_file()


@pytest.mark.parametrize(("page", "task"), [("stimuli.md", "pilot"), ("task.md", "task")])
def test_a_guide_with_participants_runs_and_prints_what_it_says(stand_ins, new_page, page, task):
    data = stand_ins / "data"
    shutil.rmtree(data, ignore_errors=True)

    def with_participants(commands):
        for number in (1, 2) if re.search(r" data\b", commands) else ():
            tab = new_page()
            tab.goto(f"{(stand_ins / task / 'index.html').as_uri()}?participant={number}")
            with tab.expect_download(timeout=300_000) as download:
                Participant(
                    tab, opinion=lambda seen: 1 + int(seen.images[0][-7:-4], 16) % 7
                ).finish()
            download.value.save_as(data / download.value.suggested_filename)
        return commands.replace("--faces-each 50", "--faces-each 4")

    follow(page, stand_ins, before=with_participants)
    assert len(list(data.iterdir())) == 2


def test_the_clusters_commands_are_accepted_in_dry_runs(stand_ins, tmp_path):
    # The other guides leave finished results, for which a dry run would list no fits.
    for name in ("london", "photos", "config.yaml"):
        (tmp_path / name).symlink_to(stand_ins / name)
    (tmp_path / "workflow").symlink_to(ROOT / "workflow")

    def dry(commands):
        return commands.rstrip() + (" --help" if "mlflow server" in commands else " -n")

    assert "fit_models" in follow("cluster.md", tmp_path, before=dry)
    assert not (tmp_path / "results/scores/archive.csv").exists()


@pytest.fixture(scope="module")
def london(real_data, tmp_path_factory):
    """The real set, fitted as the guide does it, with the figures that the guide quotes."""
    folder = tmp_path_factory.mktemp("london")
    (folder / "london").symlink_to(real_data / "london")
    (folder / "photos").mkdir()
    for name in PHOTOS:
        shutil.copy(real_data / "omi/images" / name, folder / "photos")
    follow("fitting.md", folder, numbers_hold=True)
    return folder


def test_londons_report_says_what_the_guide_quotes(london):
    page = (london / "results/mine/report.html").read_text(encoding="utf-8")
    words = html.unescape(re.sub(r"<[^>]*>", "", page))
    guide = (ROOT / "docs/report.md").read_text(encoding="utf-8")
    quotes = [re.sub("[>`]", "", part) for part in re.findall(r"(?s)\n\n> (.*?)\.\n\n", guide)]
    assert len(quotes) == 3
    for quote in quotes:
        assert_printed(quote, words, numbers_hold=True)


def test_python_gives_the_workflows_predictions_and_r_joins_scores_to_ratings(london):
    printed = follow("python.md", london, numbers_hold=True)
    ours = pd.read_csv(london / "predictions.csv")
    assert len(ours) == 102
    theirs = pd.read_csv(london / "results/mine/predictions/informed.csv")
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-6)
    if shutil.which("Rscript"):
        assert "df = 100" in printed
        assert float(printed.split()[-1]) > 0.7


def test_london_goes_on_to_a_checked_model_and_matched_stimuli(london):
    def only(command):
        return lambda commands: commands if f"socialcore {command} london" in commands else None

    printed = follow("scoring.md", london, True, only("check"))
    ready_r = float(re.search(r"attractive,attractive,102,([\d.]+)", printed)[1])
    assert ready_r > 0.8
    metrics = pd.read_csv(london / "results/mine/metrics.csv", index_col="features")
    assert 0.8 < metrics.loc["informed", "cv_pearson"] < min(0.86, ready_r + 0.01)

    follow("stimuli.md", london, True, only("select"))
    info = pd.read_csv(london / "london/london_faces_info.csv", index_col="face_id")
    high, low = (
        info.loc[[f"X{file.name[:3]}" for file in (london / "chosen" / group).iterdir()]]
        for group in ("high", "low")
    )
    assert len(high) == len(low) == 10
    assert sorted(high["face_sex"]) == sorted(low["face_sex"])
    assert abs(high["face_age"].mean() - low["face_age"].mean()) <= 0.1 * info["face_age"].std()
