"""From a photo to its aligned faces. Training, scoring and editing all come through here.

Faces are found by one ordered list of attempts. An ordinary photo needs only the first. Each later
one is made while nothing much like a face has been found: in the photo's three other positions,
with its light evened, and last with a slower network, which sees through masks. A find that
the first detector is not sure of must be shaded as skin is, and be seen by that network too.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images, skipped_note
from socialcore.common.messages import log
from socialcore.common.progress import in_threads
from socialcore.faces.align import align
from socialcore.faces.decode import Photo, UnusableImageError, as_photo, decode_with_flags
from socialcore.faces.detect import (
    SURE,
    detect,
    detect_by_network,
    evened,
    has_rival,
    likeness,
    locate_in_poor_light,
    locate_landmarks,
    network_likeness,
    overlap,
)
from socialcore.faces.flags import is_dark, is_shaded
from socialcore.faces.frame import Face, scale_of

Photos = Photo | Iterable[Photo]
NOT_HUMAN = "no human face found"
DOUBTFUL = 0.3  # the least `likeness` of a face that the first attempt missed
_CLEAR = 0.7
_LEAD = 0.4  # that a later attempt needs, so that a face is not exchanged for itself
_MISPLACED = 3  # pixels of the frame, as a mean over the landmarks
_SHIFTS = (0, -0.1, 0.1)  # of a box's width
_SYMMETRIC = 0.7
# Rows and columns of the frame, with the pixels over which to even their light and to blur them.
_MIRRORED = ((np.s_[120:200, 96:240], 20, 4), (np.s_[100:300, 68:268], 40, 6))
_UPSIDE_DOWN = 2
_ROTATIONS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Seen(NamedTuple):
    """A photo and its faces, largest first. A status other than `ok` says why it has none."""

    photo: Photo
    status: str
    pixels: Pixels | None = None
    faces: Sequence[Face] = ()
    doubts: Sequence[str] = ()
    """The flags that reading the file raised, which each of its faces gets."""


class Attempt(NamedTuple):
    detect: Callable[[Pixels], list[Floats]]
    turns: int = 0
    """Quarter turns of the photo, clockwise."""
    enough: float = np.inf
    """The likeness of an earlier find that makes this attempt needless."""
    least: float = DOUBTFUL
    """The likeness that its own find must pass."""
    by_network: bool = False


ATTEMPTS = [
    Attempt(detect, least=-np.inf),
    *(
        Attempt(partial(detect, even=even, longest=longest), turns, enough)
        for longest, enough in ((384, SURE), (1536, DOUBTFUL))
        for even, turns in product((False, True), (0, _UPSIDE_DOWN, 1, 3))
        if even or turns
    ),
    Attempt(partial(detect_by_network, side=240), enough=DOUBTFUL, least=0, by_network=True),
    Attempt(partial(detect_by_network, side=512), enough=-1, least=0, by_network=True),
]


def name_of(photo: Photo, position: int) -> str:
    """Return a photo's path, or if it has none its position: `<0>`, `<1>`..."""
    return str(photo) if isinstance(photo, str | Path) else f"<{position}>"


def each_photo(photos: Photos) -> Iterator[Photo]:
    """Yield one item for each photo given, but for a folder the images under it.

    An empty cell (None, "" or NaN) gives None, which `read` answers with a status.
    """
    for photo in map(as_photo, _items(photos)):
        if _is_folder(photo):
            folder = Path(str(photo))
            if skipped := skipped_note(folder):
                log.warning(f"{photo!s}: {skipped}")
            yield from list_images(folder)
        else:
            yield photo


def _is_folder(photo: Photo) -> bool:
    return isinstance(photo, str | Path) and os.path.isdir(photo)  # noqa: PTH112


def _items(photos: Any) -> Iterable[object]:
    """Return the items of a collection of photos. Anything else is one item."""
    if hasattr(photos, "columns"):  # a DataFrame
        photos = np.asarray(photos["file"] if "file" in photos.columns else photos, object)
    if isinstance(photos, np.ndarray):
        return _array_items(photos)
    # Tensors and open files can be iterated over too, but not photo by photo.
    is_foreign = hasattr(photos, "__dlpack__") or hasattr(photos, "read")
    is_one = is_foreign or isinstance(photos, str | bytes | bytearray)
    return photos if isinstance(photos, Iterable) and not is_one else [photos]


def _array_items(array: NDArray[Any]) -> Iterable[object]:
    """Return the cells of a column, the pictures of a stack, or the one picture."""
    is_blank = array.dtype.kind == "f" and np.isnan(array).all()  # as pandas reads empty cells
    if array.ndim > 2 or not (array.dtype.kind in "OUT" or is_blank):
        return array if array.ndim == 4 else [array]
    if array.shape[1:] not in [(), (1,)]:
        raise SocialcoreError(
            f"A table of photos needs one column, or one named `file`. This has {array.shape[1]}."
        )
    return list(array.ravel().tolist())


def look(photos: Iterable[Photo], all_faces: bool = False) -> Iterator[Seen]:
    """Yield each photo with its faces. The next ones are decoded while this one is searched."""
    for seen in in_threads(read, photos):
        yield search(seen, all_faces)


def read(photo: Photo) -> Seen:
    """Return the decoded photo, not yet searched, or the reason that it cannot be decoded."""
    try:
        pixels, doubts = decode_with_flags(photo)
    except UnusableImageError as error:
        return Seen(photo, str(error))
    return Seen(photo, "ok", np.ascontiguousarray(pixels), doubts=doubts)


def search(seen: Seen, all_faces: bool = False) -> Seen:
    """Return a photo from `read` with its faces."""
    if (pixels := seen.pixels) is None:
        return seen
    if not (found := find_faces(pixels, all_faces)):
        return seen._replace(status="no face found")
    faces = [face.doubting(*seen.doubts) for face in found if _is_human(face)]
    return seen._replace(status="ok" if faces else NOT_HUMAN, faces=faces)


def _is_human(face: Face) -> bool:
    if likeness(face.pixels) > SURE:
        return True
    return is_shaded(face) and (is_dark(face) or network_likeness(face.pixels) > 0)


def open_photo(photo: Photo) -> tuple[Pixels, Face]:
    """Return the decoded photo and its largest face, or raise with the reason for none."""
    if _is_folder(photo):
        raise SocialcoreError(f"{photo!s} is a folder. Name one photo.")
    seen = search(read(photo))
    if seen.pixels is None or not seen.faces:
        raise UnusableImageError(f"{photo if isinstance(photo, Path) else 'Photo'}: {seen.status}.")
    return seen.pixels, seen.faces[0]


def find_faces(pixels: Pixels, all_faces: bool = False) -> list[Face]:
    """Return a photo's aligned faces, largest first. Each `to_frame` includes any quarter turn."""
    faces, turns = _best_attempt(pixels)
    if not faces:
        return []
    upright = _turned(pixels, turns)
    if all_faces:
        _add_the_rest(faces, upright)
    faces.sort(key=lambda face: scale_of(face.to_frame))
    if not all_faces and has_rival(upright, faces):
        faces[0] = faces[0].doubting("second-face")
    back = _turning(pixels, turns)
    return [replace(face, to_frame=face.to_frame @ back) for face in faces] if turns else faces


def _best_attempt(pixels: Pixels) -> tuple[list[Face], int]:
    """Return the faces of the attempt that is most convincing, and its quarter turns."""
    faces = list[Face]()
    turns = 0
    best = -np.inf
    for attempt in ATTEMPTS:
        # Upside down, the chin of a masked face can pass for a face, but not with the network.
        trusted = 0 if attempt.by_network and turns == _UPSIDE_DOWN else best
        if trusted < attempt.enough and (rivals := _attempted_faces(attempt, pixels)):
            judge = network_likeness if attempt.by_network else likeness
            held = _best(faces, judge) if attempt.by_network else best
            if (rival := _best(rivals, judge)) > max(held + _LEAD, attempt.least):
                faces = rivals
                turns = attempt.turns
                best = rival
    return faces, turns


def _attempted_faces(attempt: Attempt, pixels: Pixels) -> list[Face]:
    """Return the faces that one attempt finds, in the pixels of the turned photo."""
    pixels = _turned(pixels, attempt.turns)
    if attempt.by_network:
        return [face for box in attempt.detect(pixels) if (face := _frontal_face(pixels, box))]
    faces = [_face(pixels, box) for box in attempt.detect(pixels)]
    return list(filter(_is_clear, faces)) if attempt.turns == _UPSIDE_DOWN else faces


def _face(pixels: Pixels, box: Floats) -> Face:
    face = align(pixels, locate_landmarks(pixels, box))
    if not is_dark(face):
        return face
    landmarks = locate_in_poor_light(pixels, box)
    moved = np.linalg.norm(landmarks - face.photo_landmarks, axis=1).mean()
    return align(pixels, landmarks) if moved * scale_of(face.to_frame) > _MISPLACED else face


def _is_clear(face: Face) -> bool:
    """Return whether a face found upside down is convincing; a masked face's chin can pass."""
    return is_dark(face) or likeness(face.pixels, even=False) > _CLEAR


def _frontal_face(pixels: Pixels, box: Floats) -> Face | None:
    """Return the most symmetric face from starts round the network's box, which is coarse.

    The network also sees heads too tilted or turned for any landmarks. Those give None.
    """
    across = (box[2] - box[0]) * np.array([1, 0, 1, 0])
    face = max((_face(pixels, box + shift * across) for shift in _SHIFTS), key=_symmetry)
    return face.doubting("hard-to-find") if _symmetry(face) > _SYMMETRIC else None


def _symmetry(face: Face) -> float:
    """Return how well the eyes, or else the whole face, correlate with their mirror image."""
    parts = [cv2.GaussianBlur(evened(face.pixels, r), (0, 0), b)[at] for at, r, b in _MIRRORED]
    return max(float(cv2.matchTemplate(p, p[:, ::-1], cv2.TM_CCOEFF_NORMED)[0, 0]) for p in parts)


def _best(faces: list[Face], judge: Callable[[Pixels], float]) -> float:
    return max((judge(face.pixels) for face in faces), default=-np.inf)


def _add_the_rest(faces: list[Face], pixels: Pixels) -> None:
    """Add the photo's smaller faces, and those in poor light, to `faces`."""
    for even in (False, True):
        for box in detect(pixels, all_faces=True, even=even):
            face = _face(pixels, box)
            is_new = not any(overlap(np.array(face.box), np.array(other.box)) for other in faces)
            if is_new and (not even or likeness(face.pixels) > SURE):
                faces.append(face)


def _turned(pixels: Pixels, turns: int) -> Pixels:
    """Return the photo rotated by quarter turns, clockwise."""
    return cv2.rotate(pixels, _ROTATIONS[turns]) if turns else pixels


def _turning(pixels: Pixels, turns: int) -> Floats:
    """Return the (3, 3) matrix from a photo's pixels to those of its `_turned` copy."""
    matrix = np.eye(3)
    for turn in range(turns):
        matrix = np.array([[0, -1, pixels.shape[turn % 2] - 1], [1, 0, 0], [0, 0, 1]]) @ matrix
    return matrix
