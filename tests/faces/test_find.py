import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from socialcore import SocialcoreError
from socialcore.common.files import file_digest
from socialcore.faces import find, store
from socialcore.faces.align import align
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.find import look, open_photo
from socialcore.faces.frame import ANCHORS, FRAME_SIZE, anchors_of


def paste(*placed, size=(1500, 1100)):
    canvas = Image.new("RGB", size, "grey")
    for pixels, side, corner in placed:
        canvas.paste(Image.fromarray(pixels).resize((side, side)), corner)
    return np.asarray(canvas)


def test_eyes_and_mouth_land_on_the_frame(aligned):
    for face in aligned:
        assert face.pixels.shape == (FRAME_SIZE, FRAME_SIZE, 3)
        np.testing.assert_allclose(anchors_of(face.landmarks) / FRAME_SIZE, ANCHORS, atol=0.03)


@pytest.mark.parametrize("change", ["tilted", "small", "tight", "edge", "off-centre"])
def test_a_face_keeps_its_shape_wherever_it_is(drawings, aligned, change):
    left, top, right, bottom = aligned[0].box
    pixels = {
        "tilted": np.asarray(Image.fromarray(drawings[0]).rotate(20, Image.Resampling.BICUBIC)),
        "small": cv2.resize(drawings[0], (72, 72), interpolation=cv2.INTER_AREA),
        "tight": drawings[0][top - 4 : bottom, left:right],
        "edge": drawings[0][:, left + 5 :],
        "off-centre": paste((drawings[0], 320, (1100, 80))),
    }[change]
    (face,) = next(look([pixels])).faces
    assert np.linalg.norm(face.landmarks - aligned[0].landmarks, axis=1).mean() < 5


@pytest.mark.parametrize("zoom", [1.7, 4, 9])
def test_shrinking_a_large_face_does_not_shift_it(drawings, aligned, zoom):
    large = cv2.resize(drawings[0], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    face = align(large, (aligned[0].photo_landmarks + 0.5) * zoom - 0.5)
    grey = [f.pixels[..., 1].astype(float) for f in (face, aligned[0])]
    assert np.abs(cv2.phaseCorrelate(*grey)[0]).max() < 0.15


def test_the_largest_face_comes_first_and_is_the_same_either_way(drawings):
    photo = paste((drawings[0], 260, (40, 60)), (drawings[1], 900, (560, 150)))
    largest, smaller = next(look([photo], all_faces=True)).faces
    assert largest.box[0] > 560 > smaller.box[2]
    np.testing.assert_array_equal(open_photo(photo)[1].pixels, largest.pixels)


@pytest.mark.parametrize("shape", [(300, 400), (1, 1), (2, 3000)])
def test_no_face_is_a_reason(shape):
    with pytest.raises(UnusableImageError, match="no face found"):
        open_photo(np.full((*shape, 3), 128, np.uint8))


def test_the_store_does_each_image_once(drawings, tmp_path, monkeypatch):
    Image.fromarray(drawings[0]).save(tmp_path / "a.png")
    (tmp_path / "b.png").touch()
    images = [store.ImageFile(file, file_digest(file)) for file in sorted(tmp_path.iterdir())]
    faces = store.FaceStore(tmp_path / "cache")
    faces.fill(images, "")
    monkeypatch.setattr(find, "decode_with_flags", None)
    faces.fill(images, "")
    assert [faces.outcome(image) for image in images] == [("ok", 1, ""), ("empty file", 0, "")]


def test_a_photo_that_changed_after_it_was_listed_is_not_cached_as_the_old_one(drawings, tmp_path):
    Image.fromarray(drawings[0]).save(file := tmp_path / "a.png")
    listed = store.ImageFile(file, file_digest(file))
    Image.fromarray(drawings[1]).save(file)
    with pytest.raises(SocialcoreError, match="has changed since it was listed"):
        store.FaceStore(tmp_path / "cache").face(listed)
    assert not (tmp_path / "cache").exists()


def test_omi_faces_are_found_as_small_ovals_on_white(real_data):
    """Cut as the 10k US Adult Faces are: 256 px high, from the hairline to the chin."""
    mask = Image.new("L", (192, 256))
    ImageDraw.Draw(mask).ellipse((0, 0, 191, 255), fill=255)
    found = 0
    for number in range(1, 1005, 4):
        image = Image.fromarray(decode(real_data / "omi" / "images" / f"{number}.jpg"))
        crop = image.resize(mask.size, box=(224, 190, 800, 958), reducing_gap=2)
        oval = Image.composite(crop, Image.new("RGB", mask.size, "white"), mask)
        try:
            found += bool(open_photo(np.asarray(oval)))
        except UnusableImageError:
            continue
    assert found >= 0.99 * 251
