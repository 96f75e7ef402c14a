"""Editing, on simulated drawings whose true parameters are known, and on a few London faces."""

import io
import shutil
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image, ImageCms
from typer.testing import CliRunner

from socialcore import SocialcoreError, load_model
from socialcore.cli import app
from socialcore.demo.drawing import FaceParameters, draw_face, sample_face
from socialcore.demo.raters import PLANTED
from socialcore.faces.find import open_photo
from socialcore.faces.frame import FRAME_SIZE, Face, anchors_of
from socialcore.faces.warp import MIRROR, SIDE, Spline, to_cells
from socialcore.features.reference_shape import REFERENCE_SHAPE
from socialcore.models.shipped import READY, SHIPPED
from socialcore.models.wording import PROTECTED_TRAITS
from socialcore.stimuli.editing import batch
from socialcore.stimuli.editing.edit import SAME_PERSON, PhotoEdit
from socialcore.stimuli.editing.editor import read_editor, write_editor
from socialcore.stimuli.editing.learn import learn_editor
from socialcore.stimuli.editing.limits import natural_moves, natural_skin
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.search import MAX_STRENGTH, Attempt, interpolate, search, strength
from socialcore.stimuli.editing.series import MARK
from tests.faces.test_decode import display_p3, in_display_p3


@pytest.fixture(scope="module")
def scorer(demo_model_file):
    return load_model(demo_model_file)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(3)
    people = [sample_face(rng) for _ in range(70)]
    table = pd.DataFrame(map(asdict, people))
    table = (table - table.mean()) / table.std()
    rated = {t: table[list(w)] @ list(w.values()) for t, w in PLANTED.items() if w}
    return [open_photo(draw_face(person))[1] for person in people], pd.DataFrame(rated)


@pytest.fixture(scope="module")
def editor(study, scorer):
    faces, rated = study
    return learn_editor(faces, np.stack([f.landmarks for f in faces]), rated, scorer.model.study)


@pytest.fixture
def photo(tmp_path):
    """A drawing, off the centre of a noisy picture."""
    canvas = np.random.default_rng(0).integers(215, 235, (420, 520, 3), dtype=np.uint8)
    canvas[30:350, 40:360] = draw_face(FaceParameters(), size=320)
    Image.fromarray(canvas).save(tmp_path / "me.png")
    return tmp_path / "me.png"


@pytest.fixture
def edit(editor, demo_model_file, tmp_path):
    """The command, with its model and editor laid out as in a results folder."""
    write_editor(tmp_path / "demo" / "editor.npz", editor)
    model = tmp_path / "demo" / "models" / "fusion.npz"
    model.parent.mkdir()
    shutil.copy(demo_model_file, model)

    def run(photo, output, *options):
        arguments = ["edit", photo, "--output", output, "--model", model, "--trait", "happy"]
        result = CliRunner().invoke(
            app, [*map(str, [*arguments, *options])], catch_exceptions=False
        )
        return pd.read_csv(io.StringIO(result.stdout)), result.stderr

    return run


def test_mirror_partners_match_on_a_symmetric_shape():
    mirrored = REFERENCE_SHAPE[MIRROR] * [-1, 1] + [FRAME_SIZE, 0]
    assert np.abs(mirrored - REFERENCE_SHAPE).max() < 1.5


def test_a_spline_carries_landmarks_to_their_partners():
    other = REFERENCE_SHAPE + 4 * np.sin(REFERENCE_SHAPE[:, ::-1] / 40)
    x, y = to_cells(REFERENCE_SHAPE).round().astype(int).T
    offsets = Spline(REFERENCE_SHAPE).offsets(other)[y, x]
    assert np.abs(REFERENCE_SHAPE + offsets - other).max() < 0.3


def test_directions_are_the_planted_ones(editor):
    happy, dominant = editor.select(["happy", "dominant"]).shapes
    assert happy[[48, 54], 1].mean() < happy[[51, 57], 1].mean() - 1  # the mouth's corners rise
    assert dominant[11, 0] - dominant[5, 0] > 2  # the jaw widens
    assert dominant[[19, 24], 1].mean() > 0.5  # the brows drop


def test_missing_and_constant_ratings_are_harmless(study, editor):
    faces, rated = study
    gaps = pd.DataFrame({"happy": rated["happy"].mask(rated.index % 7 == 0), "same": 3.0})
    learned = learn_editor(faces, np.stack([f.landmarks for f in faces]), gaps, editor.study)
    assert np.corrcoef(learned.shapes[0].ravel(), editor.shapes[0].ravel())[0, 1] > 0.9
    assert not learned.shapes[1].any()
    assert not learned.appearances[1].any()


def test_the_file_round_trips_and_refuses_others(editor, demo_model_file, tmp_path):
    write_editor(file := tmp_path / "editor.npz", editor)
    again = read_editor(file)
    assert (again.traits, again.study) == (editor.traits, editor.study)
    assert np.abs(again.appearances - editor.appearances).max() < 0.005
    (tmp_path / "cut.npz").write_bytes(file.read_bytes()[:999])
    for wrong in (demo_model_file, tmp_path / "cut.npz"):
        with pytest.raises(SocialcoreError, match="not a whole editor file"):
            read_editor(wrong)
    np.savez(file, format_version=99)
    with pytest.raises(SocialcoreError, match="Upgrade"):
        read_editor(file)


def test_rendering_has_no_seam_and_keeps_grey_grey(editor, photo):
    pixels, face = open_photo(photo)
    assert np.array_equal(render(pixels, face, editor, np.zeros(4)), pixels)
    # On an even ramp, any edge in the result is one that the edit made.
    ramp = np.broadcast_to(np.linspace(60, 200, 520).astype(np.uint8)[:, None], pixels.shape)
    shape_only = replace(editor, appearances=np.zeros_like(editor.appearances))
    warped = render(ramp.copy(), face, shape_only, np.array([0, 3.0, 0, 0])).astype(int)
    assert not np.array_equal(warped, ramp)
    assert max(np.abs(np.diff(warped, axis=axis)).max() for axis in (0, 1)) <= 2
    assert not np.ptp(render(ramp.copy(), face, editor, np.array([2.0, 0, 0, 0])), axis=2).any()


@pytest.mark.parametrize("turns", [1, 2])
def test_a_turned_photo_gets_the_upright_edit_and_stays_turned(editor, scorer, photo, turns):
    pixels = open_photo(photo)[0]
    upright, turned = (
        PhotoEdit(*open_photo(p), scorer, editor.select(["happy"])).move(1.0).result.pixels
        for p in (pixels, np.rot90(pixels, turns))
    )
    change = np.abs(upright.astype(int) - pixels).mean()
    assert np.abs(np.rot90(upright, turns).astype(int) - turned).mean() < 0.2 * change


def test_the_search_holds_a_correlated_trait_and_keeps_to_its_limits():
    correlations, truth = np.array([[1, 0.6], [0.6, 1]]), np.array([[0.9, 0.3], [0.7, 0.8]])

    def respond(gain, distance):
        return lambda a: Attempt(a, gain * truth @ a, distance * strength(a, correlations), None)

    assert search(respond(1, 0), 1, correlations).changes == pytest.approx([1, 0], abs=0.1)
    furthest = search(respond(0.01, 0), 3, correlations)
    assert strength(furthest.amounts, correlations) == pytest.approx(MAX_STRENGTH)
    guarded = search(respond(1, 2), 1, correlations)
    assert guarded.excess <= 1
    assert 0 < guarded.changes[0] < 0.9


@pytest.mark.parametrize("count", [5, 9])
def test_steps_are_even_on_a_curve_that_saturates(count):
    def respond(a):
        return Attempt(a, np.tanh(a) * np.where(a < 0, 0.5, 1.5), 0, None)

    known = [respond(np.array([a])) for a in (-3.5, 0, 3.5)]
    goals, step = np.linspace(known[0].changes[0], known[2].changes[0], count, retstep=True)
    gaps = np.diff([a.changes[0] for a in interpolate(respond, known, goals, step)])
    assert gaps == pytest.approx(step, rel=0.4)


@pytest.mark.parametrize("trait", ["happy", "trustworthy", "dominant"])
@pytest.mark.parametrize("amount", [-MAX_STRENGTH, MAX_STRENGTH])
def test_the_strongest_edit_pinches_no_mouth_and_lights_no_brow(trait, amount):
    ready = read_editor(SHIPPED[READY].editor)
    row, resting = ready.traits.index(trait), ready.mean_shape.copy()
    resting[48:, 0] += (resting[48:, 0] - resting[48:, 0].mean()) * -0.15
    moved = resting + natural_moves(resting, amount * ready.shapes[row])
    assert 0.88 < np.ptp(moved[48:, 0]) / np.ptp(resting[48:, 0]) < 1.25
    flat = Face(np.full((FRAME_SIZE, FRAME_SIZE, 3), 120, np.uint8), resting, np.eye(2, 3))
    skin = natural_skin(flat, ready.mean_shape, amount * ready.appearances[row])
    assert 0.03 < skin[..., :3].mean(axis=2).max() < 0.1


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


def test_a_series_rises_and_has_a_table(edit, photo, tmp_path):
    table, _ = edit(photo, tmp_path / "out" / "me.png", "--by", "1", "--by", "0", "--by", "-1")
    names = {file.name for file in (tmp_path / "out").iterdir()}
    assert names == {"me_-1.png", "me_+0.png", "me_+1.png", "me.csv"}
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "me.csv"), table)
    assert np.diff(table["achieved"]).min() > 0.5
    assert table.loc[1, ["achieved", "identity_distance"]].tolist() == [0, 0]


def test_steps_divide_the_range_that_the_face_allows(edit, photo, tmp_path):
    table, messages = edit(photo, tmp_path / "out" / "me.png", "--steps", "5")
    assert table["file"].tolist() == [str(tmp_path / "out" / f"me_{n}.png") for n in range(1, 6)]
    gaps = np.diff(table["achieved"])
    assert gaps.min() > gaps.mean() / 2 > 0.1
    assert f"happy runs from {table['achieved'][0]:+.2f} to" in messages


def test_shape_alone_leaves_the_colours_as_they_are(edit, photo, tmp_path):
    def cheek(file):
        pixels, face = open_photo(file)
        x, y = face.photo_landmarks[[2, 31]].mean(axis=0).astype(int)
        return pixels[y - 4 : y + 4, x - 4 : x + 4].mean(axis=(0, 1))

    table, _ = edit(photo, output := tmp_path / "out.png", "--shape-only")
    assert table["achieved"][0] > 0.5
    assert cheek(output) == pytest.approx(cheek(photo), abs=1.5)
    assert '"shape_only": true' in Image.open(output).text["Description"]


@pytest.fixture
def folder(photo, tmp_path):
    """Two photos of one name, the second larger and tilted, and one file that is no photo."""
    (folder := tmp_path / "photos").mkdir()
    shutil.copy(photo, folder / "a.png")
    Image.open(photo).resize((780, 630)).rotate(8, fillcolor="white").save(folder / "a.jpg")
    (folder / "=broken.png").write_text("no picture")
    return folder


def test_a_batch_is_aligned_and_a_bad_photo_spoils_only_its_row(edit, folder, scorer):
    table, _ = edit(folder, output := folder / "out", "--steps", "3", "--size", "300x400")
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


def test_a_stopped_batch_resumes_and_redoes_only_what_changed(edit, folder, monkeypatch):
    output, real, begun = folder / "out", batch.write_series, []

    def stop_at_the_third(photo, *rest):
        begun.append(photo.name)
        if len(begun) == 3:
            raise MemoryError
        return real(photo, *rest)

    monkeypatch.setattr(batch, "write_series", stop_at_the_third)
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
        return batch.edit_photos(photos, "happy", output, by=by, **sources)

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


@pytest.mark.parametrize("name", ["me_+0.png", "me.csv"])
def test_a_series_replaces_no_file_that_was_not_named(edit, photo, name):
    (mine := photo.with_name(name)).write_text("mine")
    with pytest.raises(SocialcoreError, match="would be replaced"):
        edit(photo, photo, "--by", "0", "--by", "1")
    assert mine.read_text() == "mine"
    assert not photo.with_name("me_+1.png").exists()


@pytest.mark.parametrize("name", ["me.png", "new.png", "manifest.csv", "sheet.pdf"])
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


@pytest.mark.parametrize("options", [[], ["--size", "300x400"]])
def test_a_cut_out_stays_transparent(edit, photo, scorer, tmp_path, options):
    y, x = np.ogrid[:420, :520]
    alpha = (255 * (4 - np.hypot((x - 200) / 32, (y - 200) / 42)).clip(0, 1)).astype(np.uint8)
    Image.fromarray(np.dstack([np.asarray(Image.open(photo)), alpha])).save(photo)
    table, _ = edit(photo, output := tmp_path / "out.png", *options)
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
    free, _ = edit(photo, tmp_path / "a.png", *options)
    held, _ = edit(photo, tmp_path / "b.png", *options, "--hold", "happy")
    assert held["achieved"][0] > 0.3
    assert abs(held["happy"][0] - start) < abs(free["happy"][0] - start) / 2


def test_an_edit_is_not_tagged_with_a_profile_that_was_applied(edit, photo, tmp_path):
    wide = Image.fromarray(in_display_p3(plain := np.asarray(Image.open(photo))))
    wide.save(tmp_path / "wide.png", icc_profile=display_p3())
    edit(tmp_path / "wide.png", tmp_path / "out.png")
    result = Image.open(tmp_path / "out.png")
    assert "icc_profile" not in result.info
    np.testing.assert_allclose(np.asarray(result)[-5:], plain[-5:], atol=2)


def test_a_phones_jpeg_comes_out_upright_marked_and_without_its_place(edit, photo, tmp_path):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[ExifTags.Base.Orientation], exif[ExifTags.IFD.GPSInfo] = 6, {1: "N"}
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
        ("out.png", ["--steps", "3", "--by", "1", "--by", "2"], "at most one --by"),
        ("out.png", ["--size", "5x5"], "from 128 to 4096"),
        ("out.png", ["--hold", "Happy"], "both moved and held"),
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


def test_the_ready_editor_is_small_credited_and_holds_no_faces():
    ready = read_editor(SHIPPED[READY].editor)
    assert SHIPPED[READY].editor.stat().st_size <= 1_400_000
    assert ready.traits == load_model().traits
    assert not PROTECTED_TRAITS & set(ready.traits)
    assert "Peterson" in ready.notice
    assert "CC BY-NC-SA 4.0" in ready.notice
    assert ready.appearances.shape == (len(ready.traits), SIDE, SIDE, 4)


def test_londons_faces_move_the_right_way_and_stay_themselves(real_data):
    """A quick form of benchmarks/accuracy/check_edits.py, with the mouth's width as the judge."""
    scorer, editor = load_model(), read_editor(SHIPPED[READY].editor)
    for photo in sorted((real_data / "london" / "neutral_front").glob("*.jpg"))[10:12]:
        editing = PhotoEdit(*open_photo(photo), scorer, editor.select(["happy"]))
        sadder, happier = (editing.move(by).result for by in (-1, 1))
        readings = (sadder, editing.original, happier)
        assert np.diff([np.ptp(r.face.landmarks[48:, 0]) for r in readings]).min() > 0
        assert editing.changes(happier)[0] == pytest.approx(1, abs=0.25)
        assert max(map(editing.identity_distance, readings)) < SAME_PERSON
