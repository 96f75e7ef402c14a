import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from socialcore import SocialcoreError, measure
from socialcore.faces.find import open_photo
from socialcore.faces.templates import MISPLACED, read_template, template_text, to_68
from socialcore.features import geometry
from socialcore.stimuli.measuring import NAMES
from socialcore.studies.templates import match_templates


def test_the_papers_measures_are_the_models_own(command, photos, aligned):
    (photos / "007.png").touch()
    table, said = command("measure", photos)
    assert list(table) == ["file", "face_index", "status", "flags", *NAMES]
    assert list(table["status"]) == ["ok"] * 6 + ["empty file"]
    assert "could not be measured (empty file): 1" in said
    features = pd.DataFrame(geometry.extract(aligned), columns=geometry.NAMES)
    shared = [name for name in NAMES if name in features]
    assert len(shared) == 36
    np.testing.assert_allclose(table[shared][:6], features[shared], atol=1e-3)


def test_pose_and_light_follow_the_picture(drawings):
    image = Image.fromarray(drawings[0])
    tilted = image.rotate(-12, Image.Resampling.BICUBIC)
    table = measure([image, tilted, image.point(lambda value: 0.7 * value)])
    upright, tilted, dim = (row for _, row in table.iterrows())
    assert tilted["roll"] - upright["roll"] == pytest.approx(12, abs=1.5)
    assert tilted["fwhr"] == pytest.approx(upright["fwhr"], rel=0.04)
    for name in ("luminance", "contrast", "image_luminance", "image_contrast"):
        assert dim[name] / upright[name] == pytest.approx(0.73, abs=0.05)


def test_written_points_come_back_with_their_corrections(photos, tmp_path):
    folder = tmp_path / "points"
    before = measure(photos, write_templates=folder, sheet=tmp_path / "sheet.png")
    lines = (folder / "001.tem").read_text().splitlines()
    assert (lines[0], lines[69], len(lines)) == ("68", "9", 1 + 68 + 1 + 3 * 9)
    assert [len(line.split()) for line in lines[72::3]] == list(map(int, lines[71::3]))
    points = read_template(folder / "002.tem")
    points[14:17, 0] += 10
    corrected = "\ufeff# by hand\r\n\r\n" + template_text(points, []).replace("\n", "\r\n")
    (folder / "002.tem").write_bytes(corrected.encode())
    (folder / "003.tem").unlink()
    after = measure(photos, templates=folder, write_templates=folder)
    assert after["fwhr"][1] > before["fwhr"][1] + 0.05
    np.testing.assert_allclose(after[NAMES].drop(1), before[NAMES].drop(1), rtol=0.01, atol=0.01)
    assert list(after["flags"].str.contains("no-template")) == [n == 2 for n in range(6)]
    assert (folder / "002.tem").read_bytes() == corrected.encode()


@pytest.mark.parametrize("scale", [0.5, 0.7, 2, 0])
def test_a_template_for_another_size_gives_no_numbers(scale, photos):
    points = open_photo(photos / "001.png")[1].photo_landmarks
    (photos / "001.tem").write_text(template_text(scale * points, []))
    assert list(measure(photos / "001.png", templates=photos)["status"]) == [MISPLACED]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("001.tem", "", "not a whole template"),
        ("001.tem", "68\n" + "1 2\n" * 60, "not a whole template"),
        ("001.tem", "68\n" + "1 NaN\n" * 68, "not a whole template"),
        ("001.tem", "3\n" + "1 2\n" * 3, "has 3 points"),
        ("other.tem", "", "no .tem file named after an image"),
    ],
)
def test_a_bad_template_names_its_cause(name, text, cause, photos):
    (photos / name).write_text(text)
    with pytest.raises(SocialcoreError, match=cause):
        measure(photos, templates=photos)


def test_namesakes_are_told_apart_by_their_folders(save, tmp_path):
    neutral, smiling = (tmp_path / "photos" / kind / "a.jpg" for kind in ("neutral", "smiling"))
    template = save("", "points/smiling/A.TEM")
    assert match_templates(tmp_path / "points", [neutral, smiling]) == {smiling: template}
    shutil.move(template, tmp_path / "points")
    with pytest.raises(SocialcoreError, match="unclear which template"):
        match_templates(tmp_path / "points", [neutral, smiling])


def test_londons_fwhr_follows_webmorphs(real_data):
    photos = real_data / "london" / "neutral_front"
    folder = real_data / "london_templates"
    files = sorted(folder.glob("*.tem"))
    x, y = np.stack([np.loadtxt(file, skiprows=1, max_rows=189) for file in files]).T
    expected = (x[112:115].max(0) - x[109:112].min(0)) / (y[90] - np.minimum(y[20], y[25]))
    np.testing.assert_allclose(measure(photos, templates=folder)["fwhr"], expected)
    assert np.corrcoef(measure(photos)["fwhr"], expected)[0, 1] >= 0.82


def test_the_frl_template_maps_to_where_dlib_puts_its_points(real_data):
    gaps = []
    for file in sorted((real_data / "london_templates").glob("*.tem")):
        found = open_photo(real_data / "london" / "neutral_front" / f"{file.stem}.jpg")[1]
        gaps.append(to_68(read_template(file)) - found.photo_landmarks)
    bias = np.linalg.norm(np.mean(gaps, axis=0), axis=1)  # pixels, where the eyes are 100 apart
    assert bias[:17].max() < 8
    assert bias[17:].max() < 5


def test_yaw_has_the_side_that_londons_heads_face(real_data):
    views = [real_data / "london" / "three_quarter" / f"001_{view}.jpg" for view in ("02", "04")]
    assert list(measure(views)["yaw"]) == pytest.approx([-40, 40], abs=10)
