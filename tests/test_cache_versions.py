"""What the two caches store, pinned under their versions, so that no cache outlives its code.

data/cache_versions.json has the values. They were computed by commit adfb2c7.
"""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from ready_models.builds import BUILDS
from socialcore.common.files import file_digest
from socialcore.common.recipe import Recipe
from socialcore.faces import store as face_store
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.store import FaceStore, ImageFile, faces_key
from socialcore.faces.templates import template_text
from socialcore.features import store as feature_store
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.features.resolve import resolve
from socialcore.features.store import FeatureStore, features_key

DATA = Path(__file__).parent / "data"
PINS = DATA / "cache_versions.json"
PHOTOS = ["plain", "dark", "turned", "oval", "two", "template", "blank", "text"]
RECIPES = {
    "geometry": Recipe("geometry"),
    "pixels": Recipe("pixels"),
    "dlib_descriptor": Recipe("dlib_descriptor"),
    "siglip2": Recipe.from_json(BUILDS["ready-2"].feature_sets["siglip2"]),
    "dinov2_small": Recipe(
        network="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        layer="block12",
        layer_norm=True,
        pool=8,
    ),
    "alexnet": Recipe(network="alexnet", layer="conv2", crop="tight", mirror=True),
}
# dlib's points are whole pixels of the photo, and another processor may round one the other way.
# All that is not listed must be equal.
TOLERANCES = {
    "landmarks": 1.5,  # pixels of the frame
    "mean_landmark": 0.25,
    "photo_centre": 1.5,
    "outline": 2.5,
    "colours": 2,  # of 255
    "contrast": 0.5,
    "border": 1,
    "thumbprint": 6,  # bits of 256
    "size": 0.002,  # in its logarithm
    "values": 0.01,  # like the sums, as a share of the vector's root mean square
    "sums": 0.01,
    "measures": 0.02,  # about 2% of each
}


def drawing(number=1, side=FRAME_SIZE):
    """Return a stored drawing, so that a change to the demo's faces moves nothing here."""
    picture = Image.open(DATA / f"simulated-{number}.png").convert("RGB")
    return picture.resize((side, side), Image.Resampling.BILINEAR)


def write_photo(name, folder):
    """Return the photo of one of PHOTOS."""
    file = folder / f"{name}.png"
    picture = drawing()
    template = None
    if name == "dark":
        picture = picture.point(lambda level: level // 6)
    elif name == "turned":
        picture = picture.transpose(Image.Transpose.ROTATE_90)
    elif name == "oval":
        mask = Image.new("L", picture.size)
        ImageDraw.Draw(mask).ellipse([50, 20, 286, 335], 255)
        picture = Image.composite(picture, Image.new("RGB", picture.size, "teal"), mask)
        picture = picture.crop([50, 20, 287, 336])
    elif name == "two":
        picture = picture.crop([0, 0, FRAME_SIZE + 240, FRAME_SIZE])
        picture.paste(drawing(2, 240), (FRAME_SIZE, 40))
    elif name == "template":
        template = folder / "points.tem"
        template.write_text(template_text(REFERENCE_SHAPE * 0.95 + 6, []))
    elif name == "blank":
        picture = Image.new("RGB", picture.size, "grey")
    picture.save(file)
    if name == "text":
        file.write_text("no picture")
    return ImageFile(file, file_digest(file), template)


def describe_face(store, image):
    status, count, flags = store.outcome(image)
    found = {"status": status, "faces": count, "flags": flags}
    if status != "ok":
        return found
    face = store.face(image)
    third = FRAME_SIZE // 3
    return found | {
        "shape": list(face.pixels.shape),
        "landmarks": face.landmarks[::6].ravel(),
        "mean_landmark": face.landmarks.mean(axis=0),
        "photo_centre": face.to_frame @ [FRAME_SIZE / 2, FRAME_SIZE / 2, 1],
        "outline": face.outline.ravel(),
        "colours": face.pixels.reshape(3, third, 3, third, 3).mean(axis=(1, 3)).ravel(),
        "contrast": face.pixels.std(),
        "border": [] if face.border is None else face.border,
        "thumbprint": store.thumbprint(image),
    }


def fixed_faces(cache):
    """Return a stand-in for the faces' store, so that a change to alignment moves no feature.

    The photo of its one face ends inside the frame, which makes a recipe's `pad` count.
    """
    points = REFERENCE_SHAPE + 2 * np.sin(np.arange(136)).reshape(68, 2)
    outline = np.array([[30.0, 10], [306, 10], [306, 330], [30, 330]])
    border = np.array([0, 128, 128], np.uint8)
    face = Face(np.array(drawing()), points, np.eye(2, 3), outline, border)
    return SimpleNamespace(cache=cache, face=mock.Mock(return_value=face))


def resolved(name, folder):
    """Return one of RECIPES. AlexNet gets weights from a generator that NumPy never changes."""
    recipe = RECIPES[name]
    if name == "alexnet":
        rng = np.random.RandomState(0)
        shapes = {"0.weight": (64, 3, 11, 11), "0.bias": 64, "3.weight": (192, 64, 5, 5)}
        state = {
            f"features.{key}": torch.tensor(rng.normal(0, 0.03, shape), dtype=torch.float32)
            for key, shape in (shapes | {"3.bias": 192}).items()
        }
        torch.save(state, folder / "seeded.pt")
        recipe = replace(recipe, weights=str(folder / "seeded.pt"))
    return resolve(recipe)


def describe_vector(vector):
    """Every value counts in each of the `sums`, with a weight that follows from its place."""
    size = np.sqrt(np.mean(vector.astype(float) ** 2))
    rng = np.random.RandomState(0)
    weights = rng.normal(size=(4, len(vector))) / np.sqrt(len(vector))
    return {
        "length": len(vector),
        "type": str(vector.dtype),
        "size": np.log(size),
        "values": vector[rng.randint(len(vector), size=8)] / size,
        "sums": weights @ vector / size,
    }


def as_pin(found):
    """Return the values as the file of pins holds them."""
    return {
        key: np.round(np.asarray(value, float), 4).tolist()
        if key in TOLERANCES and not isinstance(value, str)
        else value
        for key, value in found.items()
    }


def agrees(key, value, pinned):
    if key not in TOLERANCES or value is None or pinned is None:
        return value == pinned
    if key == "thumbprint":
        return (int(value, 16) ^ int(pinned, 16)).bit_count() <= TOLERANCES[key]
    same_shape = np.shape(value) == np.shape(pinned)
    return same_shape and np.allclose(value, pinned, rtol=0, atol=TOLERANCES[key])


def assert_pinned(module, name, found):
    found = as_pin(found)
    versions = json.loads(PINS.read_text())[module.__name__]
    pinned = versions.get(str(module.VERSION), {}).get(name, {})
    moved = [key for key in found | pinned if not agrees(key, found.get(key), pinned.get(key))]
    assert not moved, (
        f"The cache no longer stores what version {module.VERSION} pins of {name!r} "
        f"({', '.join(moved)}). If that is meant, raise {module.__name__}.VERSION, and pin the "
        f"new values under it in tests/data/{PINS.name}:\n{json.dumps({name: found})}"
    )


@pytest.mark.parametrize("name", PHOTOS)
def test_a_stored_face_is_as_its_version_pins_it(name, tmp_path):
    found = describe_face(FaceStore(tmp_path), write_photo(name, tmp_path))
    assert_pinned(face_store, name, found)


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.weights
def test_a_stored_vector_is_as_its_version_pins_it(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCORE_PRECISION", "float32")
    store = FeatureStore(fixed_faces(tmp_path), resolved(name, tmp_path), "cpu")
    (vector,) = store.matrix([ImageFile(tmp_path, "face")], name)
    np.testing.assert_array_equal(np.load(store.folder / "face.npy"), vector)
    found = describe_vector(vector)
    if name == "geometry":  # its last 36, the named measures, are too few to move the sums
        found["measures"] = np.arcsinh(100 * vector[-36:])
    assert_pinned(feature_store, name, found)


def test_a_value_that_moves_or_a_version_without_pins_says_what_to_do(tmp_path, monkeypatch):
    store = FeatureStore(fixed_faces(tmp_path), RECIPES["pixels"])
    (vector,) = store.matrix([ImageFile(tmp_path, "face")], "")
    cure = r"raise socialcore\.features\.store\.VERSION, and pin the new values under it"
    for moved in (1.01 * vector, np.roll(vector, 1), vector[:-1]):
        with pytest.raises(AssertionError, match=cure):
            assert_pinned(feature_store, "pixels", describe_vector(moved))
    monkeypatch.setattr(feature_store, "VERSION", feature_store.VERSION + 1)
    with pytest.raises(AssertionError, match=cure):
        assert_pinned(feature_store, "pixels", describe_vector(vector))


@pytest.mark.parametrize("read", [FaceStore.outcome, FaceStore.face, FaceStore.thumbprint])
def test_a_face_that_vanishes_is_found_again(read, tmp_path, monkeypatch):
    search = mock.Mock(wraps=face_store.search)
    monkeypatch.setattr(face_store, "search", search)
    store = FaceStore(tmp_path / "cache")
    image = write_photo("plain", tmp_path)
    before = describe_face(store, image)
    assert search.call_count == 1
    (store.folder / f"{image.sha256}.npz").unlink()
    read(store, image)
    assert search.call_count == 2
    np.testing.assert_equal(describe_face(store, image), before)
    assert search.call_count == 2


def test_a_vector_that_vanishes_is_computed_again_even_without_its_face(tmp_path):
    images = [write_photo(name, tmp_path) for name in ("plain", "dark")]
    store = FeatureStore(FaceStore(tmp_path / "cache"), RECIPES["pixels"])
    before = store.matrix(images, "")
    dark = images[1].sha256
    (store.folder / f"{dark}.npy").unlink()
    for file in store.faces.folder.iterdir():
        file.unlink()
    np.testing.assert_array_equal(store.matrix(images, ""), before)
    assert (store.folder / f"{dark}.npy").exists()
    assert [file.stem for file in store.faces.folder.iterdir()] == [dark]


def flipped(content):
    return content[:-200] + bytes([content[-200] ^ 1]) + content[-199:]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda content: content[:-30], flipped, lambda c: bytes(len(c))]
)
def test_a_damaged_face_or_vector_is_computed_again(damage, tmp_path):
    image = write_photo("plain", tmp_path)
    store = FeatureStore(FaceStore(tmp_path / "cache"), RECIPES["pixels"])
    vectors = store.matrix([image], "")
    face = describe_face(store.faces, image)
    files = {file: file.read_bytes() for file in (tmp_path / "cache").rglob("*.np?")}
    assert len(files) == 2
    for file, content in files.items():
        file.write_bytes(damage(content))
    assert store.matrix([], "").shape == (0, vectors.shape[1])
    np.testing.assert_array_equal(store.matrix([image], ""), vectors)
    np.testing.assert_equal(describe_face(store.faces, image), face)
    assert {file: file.read_bytes() for file in files} == files


def test_recipe_precision_and_version_each_change_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCORE_PRECISION", "float32")
    recipe = resolved("alexnet", tmp_path)
    others = [
        replace(recipe, pool=2),
        replace(recipe, sha256={"weights": "other"}),
        RECIPES["pixels"],
        RECIPES["geometry"],
    ]
    keys = [features_key(each, "cpu") for each in (recipe, *others)]
    assert features_key(replace(recipe, weights="moved.pt"), "cpu") == keys[0]

    monkeypatch.setenv("SOCIALCORE_PRECISION", "bfloat16")
    assert features_key(RECIPES["pixels"], "cpu") in keys  # it has one precision
    keys.append(features_key(recipe, "cpu"))

    faces = faces_key()
    monkeypatch.setattr(feature_store, "VERSION", feature_store.VERSION + 1)
    keys.append(features_key(recipe, "cpu"))
    assert faces_key() == faces
    monkeypatch.setattr(face_store, "VERSION", face_store.VERSION + 1)
    keys.append(features_key(recipe, "cpu"))
    assert faces_key() != faces
    assert len(set(keys)) == len(keys)
    assert FaceStore(tmp_path).folder.name == faces_key()
    assert FeatureStore(FaceStore(tmp_path), recipe, "cpu").folder.name == keys[-1]
