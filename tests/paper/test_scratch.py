import numpy as np
import pytest
import torch
from PIL import Image

from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import Face
from socialcore.faces.warp import MIRROR
from socialcore.features.backbone import Backbone
from socialcore.features.loading import write_state
from socialcore.paper.photos import lack_of_pairs, list_photos
from socialcore.paper.scratch import (
    as_inputs,
    augment_labelled,
    contrastive_loss,
    forward,
    landmark_error,
    new_network,
    train_landmarks,
    train_siamese,
    verification_auc,
)
from socialcore.paper.training_faces import usable_photos
from socialcore.studies.images import StudyImages

CPU = torch.device("cpu")


@pytest.mark.parametrize(("name", "crop"), [("siamese", "tight"), ("landmark_net", "frame")])
def test_scoring_sees_what_training_saw(name, crop, aligned, tmp_path):
    network, file = new_network(name, 0).eval(), tmp_path / "random.safetensors"
    write_state(file, network.state_dict())
    last = list(dict(network.named_children()))[-1]
    recipe = Recipe(network=name, layer=last, crop=crop, weights=str(file))
    scored = Backbone(recipe, "cpu", torch.float32).features(torch.tensor(aligned[0].pixels[None]))
    torch.testing.assert_close(scored, forward(network, as_inputs(aligned[:1], name, crop)[0]))


def test_the_contrastive_loss_and_auc_of_known_distances():
    points, people = torch.tensor([[0.0], [2.0], [3.0]]), np.array([0, 0, 1])
    assert contrastive_loss(points, people).item() == 2**2 + ((4 - 3) ** 2 + (4 - 1) ** 2) / 2
    assert verification_auc(points, people) == 0.5


def test_the_siamese_network_learns_and_never_trains_on_its_test_people(study):
    """A simulated person is one patch of colour; the other three change with the photo."""
    people, faces = np.arange(48) // 3, []
    for face, person in zip(study.faces, people, strict=False):
        pixels = face.pixels.copy()
        pixels[168:, 168:] = study.faces[person].pixels[0, 0]
        faces.append(Face(pixels, face.landmarks, face.to_frame))
    trained = train_siamese(faces, people, 20, 0, CPU)
    assert np.mean(trained.curves["training_loss"][-3:]) < trained.curves["training_loss"][0] / 2
    assert not set(people[trained.split.test]) & set(np.delete(people, trained.split.test))
    for row in trained.split.test:
        faces[row] = study.faces[-1]
    again = train_siamese(faces, people, 20, 0, CPU)
    assert again.scores["auc"] == 0.5
    torch.testing.assert_close(again.network.state_dict(), trained.network.state_dict())


def test_landmarks_move_with_the_augmented_image():
    images, shapes = torch.zeros(12, 3, 64, 64), torch.zeros(12, 68, 2)
    images[:, :, 22:26, 38:42] = 1
    shapes[:] = torch.tensor([40, 24]) / 32 - 1
    images, shapes = augment_labelled(images, shapes, np.random.default_rng(0))
    spots = torch.stack([(image[0] > 0.4).nonzero().float().mean(0).flip(0) for image in images])
    torch.testing.assert_close(32 * (shapes[:, 0] + 1), spots + 0.5, atol=0.6, rtol=0)


def test_a_mirrored_face_keeps_its_landmarks_in_order(aligned):
    shape = as_inputs(aligned, "landmark_net", "frame")[1].mean(0, keepdim=True)
    mirrored = (shape * torch.tensor([-1, 1]))[:, MIRROR]
    assert sorted(MIRROR) == list(range(68))
    assert (mirrored - shape).norm(dim=2).max() < 0.06
    assert landmark_error(shape + torch.tensor([0.1, 0]), shape).item() == pytest.approx(
        0.1 / np.linalg.norm(shape[0, 36] - shape[0, 45])
    )


def test_the_landmark_network_beats_the_mean_shape(aligned):
    scores = train_landmarks(aligned, np.arange(len(aligned)), 25, 0, CPU).scores
    assert scores["error"] < 0.8 * scores["mean_shape_error"]
    assert scores["aligned_mean_shape_error"] < scores["mean_shape_error"] / 2


def test_people_are_found_in_names_or_folders(tmp_path):
    for name in ("Ann/01_a.JPG", "Ann/02_b.png", "loose.png", "Ann/._01_a.JPG", "Ann/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    folders = [str(tmp_path)]
    assert list(list_photos(folders, "^(.+)/").values()) == ["Ann", "Ann", ""]
    assert list(list_photos(folders, r"\d+").values()) == ["01", "02", ""]
    assert len(set(list_photos(folders, None).values())) == 3
    for pattern, message in (("(", "not a valid pattern"), ("Bob", "matches no path")):
        with pytest.raises(SocialcoreError, match=message):
            list_photos(folders, pattern)
    with pytest.raises(SocialcoreError, match="holds no images"):
        list_photos([str(tmp_path / "absent")], None)


def test_single_photos_cannot_train_the_siamese_network():
    assert "have 1." in lack_of_pairs([*"abcdefghijkk", "", ""])
    assert lack_of_pairs("abcdefghij" * 2) is None


def test_copies_and_photos_without_a_face_are_left_out(drawings, tmp_path):
    folder = tmp_path / "photos"
    study = StudyImages({"rows": []}, tmp_path / "cache")
    folder.mkdir()
    for index in range(11):
        Image.fromarray(drawings[0][index % 10 :]).save(folder / f"{index}_a.png")
    (folder / "11_a.png").write_text("no image")
    assert len(usable_photos(study, "these", [str(folder)], r"^\d+")) == 10
    with pytest.raises(SocialcoreError, match="these have 1"):
        usable_photos(study, "these", [str(folder)], "png")
