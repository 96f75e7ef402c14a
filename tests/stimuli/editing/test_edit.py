"""`socialcore edit`, on simulated drawings."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image, ImageCms

from socialcore import Fitted, SocialcoreError, edit_photos
from socialcore.faces.find import open_photo
from socialcore.faces.frame import anchors_of
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.edit import find_editor
from socialcore.stimuli.editing.editor import write_editor
from socialcore.stimuli.editing.request import SAME_PERSON
from socialcore.stimuli.editing.series import Editing
from socialcore.stimuli.pictures import MARK
from tests.faces.test_decode import display_p3, in_display_p3
from tests.stimuli.test_files import fill_disk_at, stamps


def test_an_edit_scores_as_reported_and_touches_only_the_face(edit, photo, scorer, tmp_path):
    table, messages = edit(photo, output := tmp_path / "out.png", "--by", "0.7")
    before, after = scorer.score([photo, output])["happy"]
    (row,) = table.itertuples()
    assert row.happy == pytest.approx(after, abs=1e-3)
    assert row.achieved == pytest.approx((after - before) / scorer.model.summary("happy").sd, 1e-3)
    assert row.achieved == pytest.approx(0.7, abs=0.2)
    assert 0 < row.identity_distance < SAME_PERSON
    assert "SIMULATED" in messages
    changed = (np.asarray(Image.open(photo)) != np.asarray(Image.open(output))).any(axis=2)
    left, _, right, bottom = open_photo(photo)[1].box
    margin = (right - left) // 4
    changed[: bottom + margin, left - margin : right + margin] = False
    assert not changed.any()
    assert Image.open(output).text["Description"].startswith(MARK)


def test_a_fitted_model_edits_as_its_file_does(editor, scorer, photo, tmp_path, monkeypatch):
    fitted = Fitted(*[pd.DataFrame()] * 4, Scorer(scorer.model), None)
    write_editor(file := tmp_path / "editor.npz", editor)
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    with pytest.raises(SocialcoreError, match="has no editor beside it"):
        edit_photos(photo, "happy", "stray", model=fitted)
    one, other = (
        edit_photos(photo, "happy", name, strength=np.array([[1]]), model=model, editor=file)
        for name, model in {"fitted": fitted, "file": scorer.file}.items()
    )
    pd.testing.assert_frame_equal(one.drop(columns="file"), other.drop(columns="file"))
    assert one["achieved"][0] > 0


def test_a_series_rises_and_has_a_table(edit, photo, tmp_path):
    table, _ = edit(photo, tmp_path / "out" / "me.png", "--by", "1", "--by", "0", "--by", "-1")
    names = {file.name for file in (tmp_path / "out").iterdir()}
    assert names == {"me_-1.png", "me_+0.png", "me_+1.png", "me.csv", "me-methods.txt"}
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "me.csv"), table)
    assert np.diff(table["achieved"]).min() > 0.5
    assert table.loc[1, ["achieved", "identity_distance"]].tolist() == [0, 0]


def test_a_step_is_one_strength_on_every_face(edit, folder):
    table, _ = edit(folder, folder / "out", "--steps", "5")
    made = table[table["status"] == "ok"]
    assert made["file"].str[-5].tolist() == [*"12345"] * 2
    assert made["strength"].tolist() == [-2, -1, 0, 1, 2] * 2
    assert made["by"].isna().all()
    assert (np.diff(made["achieved"].to_numpy().reshape(2, 5)) > 0.1).all()


def test_several_traits_make_the_full_grid(edit, photo, tmp_path):
    traits = ["--trait", "happy", "--trait", "dominant"]
    table, _ = edit(photo, tmp_path / "me.png", *traits, "--by", "0.5", "--steps", "2")
    cells = [(a, b) for a in (-0.5, 0.5) for b in (-0.5, 0.5)]
    names = [f"me_happy{a:+}_dominant{b:+}.png" for a, b in cells]
    assert table["file"].tolist() == [str(tmp_path / name) for name in names]
    np.testing.assert_array_equal(table[["by_happy", "by_dominant"]], cells)
    np.testing.assert_allclose(table[["achieved_happy", "achieved_dominant"]], cells, atol=0.08)


@pytest.mark.parametrize("level", ["--by", "--strength"])
def test_a_level_out_of_reach_is_never_passed_off(edit, photo, tmp_path, level):
    (folder := tmp_path / "in").mkdir()
    shutil.copy(photo, folder)
    options = [level, "0", level, "3", "--max-distance", "0.2"]
    table, messages = edit(folder, output := tmp_path / "out", *options)
    assert {file.name for file in output.glob("*.png")} == {"me_+0.png", "me_+3-unreached.png"}
    assert table["reached"].tolist() == [True, False]
    assert 0 < table["achieved"][1] < 2.5
    assert table["identity_distance"][1] <= 0.2
    assert '"reached": false' in Image.open(table["file"][1]).text["Description"]
    assert "1 of 2 pictures fall short" in messages


def test_shape_alone_leaves_the_colours_as_they_are(edit, photo, tmp_path):
    def cheek(file):
        pixels, face = open_photo(file)
        x, y = face.photo_landmarks[[2, 31]].mean(axis=0).astype(int)
        return pixels[y - 4 : y + 4, x - 4 : x + 4].mean(axis=(0, 1))

    table, _ = edit(photo, output := tmp_path / "out.png", "--by", "1", "--shape-only")
    assert table["achieved"][0] > 0.5
    assert cheek(output) == pytest.approx(cheek(photo), abs=1.5)
    assert '"shape_only": true' in Image.open(output).text["Description"]


@pytest.mark.parametrize("options", [[], ["--size", "300x400"]])
def test_a_cut_out_stays_transparent(edit, photo, scorer, tmp_path, options):
    y, x = np.ogrid[:420, :520]
    alpha = (255 * (4 - np.hypot((x - 200) / 32, (y - 200) / 42)).clip(0, 1)).astype(np.uint8)
    Image.fromarray(np.dstack([np.asarray(Image.open(photo)), alpha])).save(photo)
    table, _ = edit(photo, output := tmp_path / "out.png", "--by", "1", *options)
    made = np.asarray(Image.open(output))
    assert (made[0, 0, 3], made[200, 170, 3]) == (0, 255)
    assert table["happy"][0] == pytest.approx(scorer.score(output)["happy"][0], abs=1e-3)
    assert table["achieved"][0] > 0.5
    if not options:
        assert 0 < np.abs(made[..., 3].astype(int) - alpha).mean() < 2
        hair = (alpha > 100) & (alpha < 200) & (y < 70)
        assert np.abs(made[hair].astype(int) - np.asarray(Image.open(photo))[hair]).max() <= 2


def test_holding_keeps_a_trait_that_would_have_moved(edit, photo, scorer, tmp_path):
    start = scorer.score(photo)["happy"][0]
    options = ["--trait", "trustworthy", "--by", "0.6"]
    free, _ = edit(photo, tmp_path / "a.png", *options, "--free", "smile")
    usual, messages = edit(photo, tmp_path / "b.png", *options)
    held, _ = edit(photo, tmp_path / "c.png", *options, "--hold", "happy")
    assert held["achieved"][0] > 0.3
    assert abs(held["happy"][0] - start) < abs(free["happy"][0] - start) / 2
    assert abs(usual["happy"][0] - start) <= 0.3 * scorer.model.summary("happy").sd
    assert "happy" in held["held"][0]
    assert "happy" not in str(free["held"][0])
    assert (
        '"meant_to_hold": ["happy", "dominant"]' in Image.open(usual["file"][0]).text["Description"]
    )
    assert "says nothing of age, sex" in messages


def test_an_edit_is_not_tagged_with_a_profile_that_was_applied(edit, photo, tmp_path):
    wide = Image.fromarray(in_display_p3(plain := np.asarray(Image.open(photo))))
    wide.save(tmp_path / "wide.png", icc_profile=display_p3())
    edit(tmp_path / "wide.png", tmp_path / "out.png")
    result = Image.open(tmp_path / "out.png")
    assert "icc_profile" not in result.info
    np.testing.assert_allclose(np.asarray(result)[-5:], plain[-5:], atol=2)


def test_a_phones_jpeg_comes_out_upright_marked_and_without_its_place(edit, photo, tmp_path):
    exif = Image.Exif()
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {1: "N"}
    sideways = Image.open(photo).transpose(Image.Transpose.ROTATE_90)
    sideways.save(tmp_path / "phone.jpg", exif=exif, icc_profile=profile, dpi=(300, 300))
    edit(tmp_path / "phone.jpg", tmp_path / "out.JPG")
    result = Image.open(tmp_path / "out.JPG")
    assert result.size == Image.open(photo).size
    assert (result.info.get("icc_profile"), result.info["dpi"]) == (None, (300, 300))
    assert result.getexif()[ExifTags.Base.ImageDescription].startswith(MARK)
    assert not {ExifTags.IFD.GPSInfo, ExifTags.Base.Orientation} & set(result.getexif())


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("me.png", [], "the photo itself"),
        ("link.png", [], "the photo itself"),
        ("out.gif", [], "ends in .png or .jpg"),
        ("out.png", ["--by", "nan"], "from -3 to 3"),
        ("out.png", ["--by", "40"], "from -3 to 3"),
        ("out.png", ["--steps", "3", "--by", "1", "--by", "2"], "at most one value of --by"),
        ("out.png", ["--by", "1", "--strength", "1"], "not both"),
        ("out.png", ["--free", "height"], "'height', but no edit holds"),
        ("out.png", ["--size", "5x5"], "from 128 to 4096"),
        ("out.png", ["--hold", "Happy"], "both moved and held"),
        ("out.png", ["--hold", "age", "--free", "age"], "both held and free"),
        ("out.png", ["--hold", "tall"], "model has no trait 'tall'"),
        ("out.png", ["--trait", "noise"], "editor has no trait 'noise'"),
    ],
)
def test_mistakes_name_their_cause_and_write_nothing(edit, photo, output, options, message):
    photo.with_name("link.png").symlink_to(photo)
    before = photo.read_bytes()
    with pytest.raises(SocialcoreError, match=message):
        edit(photo, photo.with_name(output), *options)
    assert photo.read_bytes() == before
    assert not list(photo.parent.glob("out*"))


def test_a_missing_editor_or_face_is_named(edit, photo, tmp_path):
    Image.new("RGB", (90, 90), "grey").save(tmp_path / "wall.png")
    with pytest.raises(SocialcoreError, match=r"wall\.png: no face found"):
        edit(tmp_path / "wall.png", tmp_path / "out.png")
    moved = (tmp_path / "demo" / "editor.npz").rename(tmp_path / "mine.npz")
    with pytest.raises(SocialcoreError, match="--editor"):
        edit(photo, tmp_path / "out.png")
    assert edit(photo, tmp_path / "out.png", "--editor", moved, "--by", "0")[0]["reached"][0]


@pytest.fixture
def folder(photo, tmp_path):
    """Two photos of one name, the second larger and tilted, and one file that is no photo."""
    (folder := tmp_path / "photos").mkdir()
    shutil.copy(photo, folder / "a.png")
    Image.open(photo).resize((780, 630)).rotate(8, fillcolor="white").save(folder / "a.jpg")
    (folder / "=broken.png").write_text("no picture")
    return folder


def test_a_batch_is_aligned_and_a_bad_photo_spoils_only_its_row(edit, folder, scorer):
    table, _ = edit(
        folder, output := folder / "out", "--steps", "3", "--by", "0.5", "--size", "300x400"
    )
    pd.testing.assert_frame_equal(pd.read_csv(output / "manifest.csv"), table)
    assert table["status"].tolist() == ["not an image", *["ok"] * 6]
    made = table[1:]
    assert {str(file) for file in output.glob("*.png")} == set(made["file"])
    assert (np.diff(made["achieved"].to_numpy().reshape(2, 3)) > 0.3).all()
    assert scorer.score(made["file"])["happy"].tolist() == pytest.approx(list(made["happy"]), 1e-3)
    assert {Image.open(file).size for file in made["file"]} == {(300, 400)}
    eyes = [anchors_of(open_photo(file)[1].photo_landmarks)[:2] for file in made["file"][1::3]]
    assert np.abs(eyes[0] - eyes[1]).max() < 3
    assert (output / "sheet.pdf").read_bytes().startswith(b"%PDF")


def test_what_each_factor_changed_is_said_and_written_for_the_whole_folder(edit, folder, scorer):
    output = folder / "out"
    options = ["--trait", "trustworthy", "--trait", "dominant", "--strength", "1.5", "--steps", "2"]
    edit(folder / "a.jpg", output, *options)
    _, said = edit(folder, output, *options)
    made = pd.read_csv(output / "manifest.csv").query("status == 'ok'")
    sds = pd.Series({trait.name: trait.sd for trait in scorer.model.summaries})
    scores = scorer.score(made["file"])[scorer.traits].set_axis(made.index) / sds
    methods = (output / "methods.txt").read_text()
    assert methods.startswith("We made 8 pictures from 2 photographs")
    assert all(part in methods for part in ["left out 1 more", "SIMULATED", "-1.5 and 1.5"])
    for factor in ("trustworthy", "dominant"):
        (line,) = (line for line in said.splitlines() if f"to 1.5 of {factor}," in line)
        assert line in methods
        stated = pd.Series(dict(re.findall(r"(\w+) ([+-]\d\.\d\d)", line))).astype(float)
        truth = scores.groupby(made[f"strength_{factor}"]).mean().diff().iloc[-1]
        assert stated.to_dict() == pytest.approx(truth[stated.index].to_dict(), abs=0.011)
        assert stated.abs().is_monotonic_decreasing
        assert stated.index[0] == truth.abs().idxmax()


def test_a_size_comes_closer_to_a_tight_photo_and_fills_nothing_in(edit, photo, tmp_path):
    pixels = np.asarray(Image.open(photo)).copy()
    pixels[:, :, 2] = np.where(np.ogrid[:420, :520][0] < 75, 0, pixels[:, :, 2])
    (folder := tmp_path / "tight").mkdir()
    top = round(open_photo(photo)[1].photo_landmarks[36:48, 1].mean())
    for name, room in {"tight": 130, "too-tight": 80}.items():
        Image.fromarray(pixels[top - room :]).save(folder / f"{name}.png")
    table, said = edit(folder, tmp_path / "out", "--strength", "0", "--size", "300x400")
    assert table["status"].tolist() == ["ok", "cropped too tightly to fill the picture"]
    assert "The zoom is" in said
    assert np.median(np.asarray(Image.open(table["file"][0]))[0, :, 2]) < 30


def test_an_editor_of_other_ratings_is_not_taken_unasked(editor, tmp_path):
    study = editor.study | {"data": "old"}
    write_editor(tmp_path / "editor.npz", replace(editor, study=study))
    assert find_editor(tmp_path / "model.npz", study).traits == editor.traits
    with pytest.raises(SocialcoreError, match="other ratings or photos"):
        find_editor(tmp_path / "model.npz", study | {"data": "new"})


def test_a_stopped_batch_resumes_and_redoes_only_what_changed(edit, folder, monkeypatch):
    output = folder / "out"
    real = Editing.pictures
    begun = []

    def stop_at_the_third(editing, todo, photo):
        begun.append(photo.name)
        if len(begun) == 3:
            raise MemoryError
        return real(editing, todo, photo)

    monkeypatch.setattr(Editing, "pictures", stop_at_the_third)
    with pytest.raises(MemoryError):
        edit(folder, output)
    assert len(pd.read_csv(output / "manifest.csv")) == 2
    table, _ = edit(folder, output)
    assert begun[3:] == ["=broken.png", "a.png"]
    (output / "a.jpg.png").unlink()
    pd.testing.assert_frame_equal(edit(folder, output)[0], table)
    (folder / "a.png").write_bytes(b"")
    assert edit(folder, output)[0]["status"].tolist() == ["not an image", "ok", "empty file"]
    assert begun[5:] == ["=broken.png", "a.jpg", "=broken.png", "a.png"]
    assert [file.name for file in output.glob("*.png")] == ["a.jpg.png"]


def test_a_batch_replaces_nothing_that_is_not_its_own(edit, folder, demo_model_file, tmp_path):
    def run(photos, output, by=0):
        sources = {"model": demo_model_file, "editor": tmp_path / "demo" / "editor.npz"}
        return edit_photos(photos, "happy", output, by=by, **sources)

    output = tmp_path / "out"
    assert run(folder / "a.png", output)["achieved"].tolist() == [0]
    for photos, place, by, message in [
        (folder / "a.png", output, 1, "other options"),
        (folder / "a.jpg", output, 0, "holds edits of"),
        (folder, folder, 0, "holds photos to be edited"),
        (output / "a.png", folder, 0, "would be replaced"),
        (folder, tmp_path / "out.png", 0, "is a folder"),
    ]:
        with pytest.raises(SocialcoreError, match=message):
            run(photos, place, by)


@pytest.mark.parametrize("name", ["me_+0.png", "me.csv", "me-methods.txt"])
def test_a_series_replaces_no_file_that_was_not_named(edit, photo, name):
    (mine := photo.with_name(name)).write_text("mine")
    with pytest.raises(SocialcoreError, match="would be replaced"):
        edit(photo, photo, "--by", "0", "--by", "1")
    assert mine.read_text() == "mine"
    assert not photo.with_name("me_+1.png").exists()


@pytest.mark.parametrize("name", ["me.png", "new.png", "manifest.csv", "sheet.pdf", "methods.txt"])
def test_a_rerun_keeps_what_the_user_changed_or_added(edit, photo, tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    shutil.copy(photo, folder)
    edit(folder, output := tmp_path / "out", "--by", "0")
    shutil.copy(photo, folder / "new.png")
    (output / name).write_text("mine")
    with pytest.raises(SocialcoreError, match=f"{name} would be replaced"):
        edit(folder, output, "--by", "0")
    assert (output / name).read_text() == "mine"
    (output / name).unlink()
    assert edit(folder, output, "--by", "0")[0]["status"].tolist() == ["ok", "ok"]


def test_a_rerun_lists_each_photo_once(edit, photo, tmp_path):
    (folder := tmp_path / "in" / "one").mkdir(parents=True)
    shutil.copy(photo, folder)
    edit(folder, output := tmp_path / "out", "--by", "0")
    Image.open(photo).save(folder.parent / "other.jpg")
    edit(folder.parent, output, "--by", "0")
    edit(folder.parent.rename(tmp_path / "moved"), output, "--by", "0")
    files = pd.read_csv(output / "manifest.csv")["file"].tolist()
    assert files == [str(output / "me.png"), str(output / "other.png")]


def test_python_edits_one_photo_as_the_command_does(edit, photo, scorer, tmp_path):
    printed, _ = edit(photo, tmp_path / "a.png", "--strength", "1")
    sources = {"model": scorer, "editor": tmp_path / "demo" / "editor.npz"}
    table = edit_photos(photo, "Happiness", tmp_path / "b.png", strength=np.ones(1), **sources)
    assert list(table) == list(printed)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_one_photo_can_go_into_a_folder(edit, photo, tmp_path):
    table, _ = edit(photo, tmp_path / "out", "--by", "0")
    assert table["file"].tolist() == [str(tmp_path / "out" / "me.png")]


@pytest.mark.parametrize("name", ["out", "out.v2", "there.png"])
def test_one_photos_steps_can_go_into_a_folder(edit, photo, tmp_path, name):
    (tmp_path / "there.png").mkdir()
    table, _ = edit(photo, tmp_path / name, "--steps", "5")
    assert table["file"].tolist() == [str(tmp_path / name / f"me_{n}.png") for n in range(1, 6)]


def test_the_named_file_is_replaced_only_if_it_is_an_edit(edit, photo, tmp_path):
    shutil.copy(photo, other := tmp_path / "other.png")
    with pytest.raises(SocialcoreError, match="would be replaced"):
        edit(photo, other)
    assert other.read_bytes() == photo.read_bytes()
    for level in ("0", "1"):
        edit(photo, output := tmp_path / "out.jpg", "--strength", level)
        assert (
            f'"strength": {level}' in Image.open(output).getexif()[ExifTags.Base.ImageDescription]
        )


def test_a_stopped_series_resumes_and_leaves_nothing_hidden(edit, photo, tmp_path, monkeypatch):
    output = tmp_path / "out" / "me.png"
    with monkeypatch.context() as patch:
        fill_disk_at(patch, 3)
        with pytest.raises(SocialcoreError, match="The disk is full"):
            edit(photo, output, "--steps", "3")
    assert len(finished := stamps(output.parent)) == 2
    assert edit(photo, output, "--steps", "3")[0]["strength"].tolist() == [-2, 0, 2]
    assert finished.items() < stamps(output.parent).items()
    assert {file.suffix for file in output.parent.iterdir()} == {".png", ".csv", ".txt"}
