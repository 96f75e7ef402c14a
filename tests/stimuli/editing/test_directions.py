"""The editor's directions, their rendering and the search."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from socialcore import SocialcoreError, edit_photos, load_model
from socialcore.faces.find import open_photo
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import MIRROR, SIDE, Spline, to_cells
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.models.shipped import READY, SHIPPED
from socialcore.models.wording import PROTECTED_TRAITS
from socialcore.stimuli.editing.edit import MAX_STRENGTH, Attempt, PhotoEdit, search, strength
from socialcore.stimuli.editing.editor import read_editor, write_editor
from socialcore.stimuli.editing.learn import learn_editor, stand_ins
from socialcore.stimuli.editing.render import natural_moves, natural_skin, render
from socialcore.studies.demo.drawing import FaceParameters, draw_face


def test_mirror_partners_match_on_a_symmetric_shape():
    mirrored = REFERENCE_SHAPE[MIRROR] * [-1, 1] + [FRAME_SIZE, 0]
    assert np.abs(mirrored - REFERENCE_SHAPE).max() < 1.5


def test_a_spline_carries_landmarks_to_their_partners():
    other = REFERENCE_SHAPE + 4 * np.sin(REFERENCE_SHAPE[:, ::-1] / 40)
    x, y = to_cells(REFERENCE_SHAPE).round().astype(int).T
    offsets = Spline(REFERENCE_SHAPE).offsets(other)[y, x]
    assert np.abs(REFERENCE_SHAPE + offsets - other).max() < 0.3


def test_directions_are_the_planted_ones(editor):
    happy, dominant = (editor.select([trait]).shapes[0] for trait in ("happy", "dominant"))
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
        PhotoEdit(*open_photo(p), scorer, editor.select(["happy"])).move(np.ones(1)).result.pixels
        for p in (pixels, np.rot90(pixels, turns))
    )
    change = np.abs(upright.astype(int) - pixels).mean()
    assert np.abs(np.rot90(upright, turns).astype(int) - turned).mean() < 0.2 * change


def test_the_search_holds_a_correlated_trait_and_keeps_to_its_limits():
    correlations = np.array([[1, -0.3], [-0.3, 1]])
    truth = np.array([[0.9, 0.3], [0.4, 0.8]])

    def find(by, gain, distance=0, room=np.inf):
        def respond(a):
            return Attempt(a, gain * truth @ a, distance * strength(a, correlations), None)

        def share(a):
            return room / strength(a, correlations)

        return search(respond, np.array([by, 0]), np.full(2, 0.5), correlations, share)

    assert find(1, 1).changes == pytest.approx([1, 0], abs=0.1)
    assert strength(find(3, 0.01).amounts, correlations) == pytest.approx(MAX_STRENGTH)
    assert strength(find(3, 1, room=0.5).amounts, correlations) == pytest.approx(0.5)
    guarded = find(1, 1, distance=2)
    assert guarded.excess <= 1
    assert 0 < guarded.changes[0] < 0.9


def test_a_direction_loses_the_smile_that_went_with_its_trait_unless_that_is_freed(study, editor):
    faces, rated = study
    z = (rated - rated.mean()) / rated.std()
    mixed = pd.DataFrame({"bold": z["dominant"] + z["happy"], "Happiness": z["happy"]})
    learned = learn_editor(faces, np.stack([f.landmarks for f in faces]), mixed, editor.study)

    def smile(*arguments, **options):
        moves = learned.select(*arguments, **options).shapes[0]
        return moves[[51, 57], 1].mean() - moves[[48, 54], 1].mean()

    assert learned.select(["bold"]).roles == {"Happiness": "smile"}
    assert abs(smile(["bold"])) < smile(["bold"], free=["smile"]) / 3
    assert smile(["bold"], free=["Happiness"]) == smile(["bold"], free=["happy"]) > 1
    assert smile(["Happiness"]) > smile(["bold"], free=["smile"])


def test_the_ready_models_scores_and_the_groups_stand_in_for_ratings():
    scores = pd.DataFrame({"age": [20.0, 30, 40], "happy": [1.0, 2, 3], "smug": 0}, [*"abc"])
    groups = pd.DataFrame({"site": "x", "Sex": ["F", "f ", "M"]}, [*"abc"])
    assert stand_ins(scores, groups).to_dict("list") == {
        "age": [20, 30, 40],
        "smile": [1, 2, 3],
        "sex": [1, 1, 0],
    }
    assert list(stand_ins(scores[[]], groups[["site"]])) == []


def test_a_face_at_the_edge_of_the_range_has_less_room_outward(editor, scorer):
    happy = editor.select(["happy"])
    rooms = [
        [
            PhotoEdit(*open_photo(draw_face(face)), scorer, happy).room(np.array([way]))
            for way in (-1.0, 1.0)
        ]
        for face in (FaceParameters(), FaceParameters(smile=1.0))
    ]
    assert 1 <= rooms[1][1] < rooms[0][1]
    assert rooms[1][1] < rooms[1][0]


@pytest.mark.parametrize("trait", ["happy", "trustworthy", "dominant"])
@pytest.mark.parametrize("amount", [-MAX_STRENGTH, MAX_STRENGTH])
def test_the_strongest_edit_pinches_no_mouth_and_lights_no_brow(trait, amount):
    ready = read_editor(SHIPPED[READY].editor)
    ready = ready.select([trait])
    row = 0
    resting = ready.mean_shape.copy()
    resting[48:, 0] += (resting[48:, 0] - resting[48:, 0].mean()) * -0.15
    moved = resting + natural_moves(resting, amount * ready.shapes[row])
    assert 0.88 < np.ptp(moved[48:, 0]) / np.ptp(resting[48:, 0]) < 1.25
    flat = Face(np.full((FRAME_SIZE, FRAME_SIZE, 3), 120, np.uint8), resting, np.eye(2, 3))
    skin = natural_skin(flat, ready.mean_shape, amount * ready.appearances[row])
    assert 0.01 < skin[..., :3].mean(axis=2).max() < 0.1


def test_the_ready_editor_is_small_credited_and_holds_no_faces():
    ready = read_editor(SHIPPED[READY].editor)
    assert SHIPPED[READY].editor.stat().st_size <= 1_400_000
    assert ready.traits == load_model().traits
    assert not PROTECTED_TRAITS & set(ready.traits)
    assert "Peterson" in ready.notice
    assert "CC BY-NC-SA 4.0" in ready.notice
    assert ready.sex_free.traits == ready.traits
    assert ready.select(["warm"]).appearances.shape == (1, SIDE, SIDE, 4)
    assert np.allclose(ready.select(["unhappy"]).shapes, -ready.select(["happy"]).shapes)
    assert not np.allclose(*(ready.select(["smart"], free=f).shapes for f in ([], ["gender"])))


def test_only_an_edit_that_keeps_the_faces_width_gets_the_most_strength(scorer):
    ready = replace(read_editor(SHIPPED[READY].editor), usual=np.empty((2, 0)))
    photo, face = open_photo(draw_face(FaceParameters()))
    trustworthy, dominant = (
        PhotoEdit(photo, face, scorer, ready.select([trait])).room(np.ones(1))
        for trait in ("trustworthy", "dominant")
    )
    assert trustworthy >= MAX_STRENGTH
    assert dominant == pytest.approx(3.5)


@pytest.mark.weights
def test_londons_faces_reach_the_default_level_and_their_smile_is_not_called_held(
    real_data, tmp_path, caplog
):
    photos = [real_data / "london" / "neutral_front" / f"{n}_03.jpg" for n in ("001", "025", "042")]
    table = edit_photos(photos, "trustworthy", tmp_path, model="ready-fast")
    assert table["reached"].all()
    assert table["by"].eq(0.5).all()
    assert not table["held"].str.contains("happy").any()
    assert re.search(r"It failed for [^.]*happy", caplog.text)


@pytest.mark.weights
def test_londons_faces_get_two_distinct_edits_that_keep_their_age(real_data, tmp_path):
    """A quick form of benchmarks/accuracy/check_edits.py."""
    scorer = load_model("ready-2")
    pixel_r = []
    for photo in sorted((real_data / "london" / "neutral_front").glob("*.jpg"))[10:12]:
        before = scorer.score(photo).iloc[0]
        changes = []
        for trait in ("trustworthy", "dominant"):
            folder = tmp_path / photo.stem / trait
            table = edit_photos(photo, trait, folder, strength=[-1, 1], model="ready-2")
            assert table["reached"].all()
            assert table["achieved"][0] + 0.2 < table["achieved"][1]
            assert (table["age"] - before["age"]).abs().max() < 3
            low, high = (np.asarray(Image.open(file), float) for file in table["file"])
            changes.append((high - low).ravel())
        pixel_r.append(np.corrcoef(changes)[0, 1])
    assert abs(np.mean(pixel_r)) < 0.4
