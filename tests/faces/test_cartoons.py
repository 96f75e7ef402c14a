"""A drawn animal gets no score, and a person in a mask still does."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.accuracy.check_cartoons import animal, in_a_mask, shaded
from socialcore import load_model
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.find import NOT_HUMAN, find_faces, look
from socialcore.faces.flags import is_shaded
from socialcore.scoring.scorer import Scorer


@pytest.mark.parametrize(("seed", "doubts"), [(7, ("hard-to-find",)), (3, ())])
def test_a_flat_cartoon_is_no_face_to_any_model(seed, doubts):
    picture = animal(seed)
    assert [face.doubts for face in find_faces(picture)] == [doubts]
    jpeg = cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
    for seen in look([picture, jpeg], all_faces=True):
        assert (seen.status, seen.faces) == (NOT_HUMAN, [])


@pytest.mark.weights
def test_a_shaded_cartoon_is_no_face_to_a_ready_model(drawings):
    picture = shaded(animal(94))
    assert [face.doubts for face in next(look([picture])).faces] == [("hard-to-find",)]
    model = load_model("ready-fast").select("age")
    table = model.score([picture, drawings[0]], intervals=True, details=True)
    assert list(table["status"]) == [NOT_HUMAN, "ok"]
    assert table.iloc[0].drop(["file", "status", "flags"]).isna().all()
    assert table["flags"][0] == ""
    assert table["age"][1] == pytest.approx(model.score(drawings[0])["age"][0], abs=0.01)


def test_a_shaded_cartoon_that_the_network_does_not_see_is_no_face_to_any_model():
    pictures = [shaded(animal(seed)) for seed in (1, 3, 5)]
    assert all(is_shaded(find_faces(picture)[0]) for picture in pictures)
    assert {seen.status for seen in look(pictures)} == {NOT_HUMAN}


@pytest.mark.weights
def test_nor_is_the_rest_to_a_studys_own_model_or_to_explain():
    ready = load_model("ready-3").model
    study = ready.study | {"source": None}
    scorer = Scorer(replace(ready, study=study, blocks=[replace(ready.blocks[0], reach=np.inf)]))
    picture = shaded(animal(94))
    with pytest.raises(UnusableImageError, match=NOT_HUMAN):
        scorer.open(picture)


@pytest.mark.parametrize("person", ["003", "042", "062"])
@pytest.mark.weights
def test_a_masked_person_of_light_or_dark_skin_is_scored(real_data, person):
    photo = in_a_mask(real_data / f"london/neutral_front/{person}_03.jpg")
    assert list(load_model("ready-fast").score(photo)["status"]) == ["ok"]
