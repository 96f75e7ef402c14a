"""Detection and flags by group, on London's neutral fronts as they are and damaged.

python benchmarks/accuracy/check_photos.py $SOCIALCORE_DATA [mask blurred ...]
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from socialcore.common.progress import track
from socialcore.faces.find import look, open_photo
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import anchors_of


def eye_distance(points):
    return np.linalg.norm(np.subtract(*anchors_of(points)[:2]))


def half_shadow(photo, points):
    edge = points[27, 0] + eye_distance(points) * np.array([-0.2, 0.2])
    return (photo * np.interp(np.arange(photo.shape[1]), edge, [1, 0.15])[:, None]).astype(np.uint8)


def blurred(photo, points):
    return cv2.GaussianBlur(photo, (0, 0), 0.04 * eye_distance(points))


def masked(photo, points):
    return cv2.fillPoly(photo.copy(), [points[[*range(2, 15), 29]].astype(int)], (150, 195, 230))


def oval(photo, centre, radii, colour):
    place, size = (np.rint(pair).astype(int).tolist() for pair in (centre, radii))
    return cv2.ellipse(photo.copy(), place, size, 0, 0, 360, colour, -1)


def sunglasses(photo, points):
    for eye in anchors_of(points)[:2]:
        photo = oval(photo, eye, eye_distance(points) * np.array([0.42, 0.3]), (15, 15, 18))
    return photo


def cut_out(photo, points):
    radii = eye_distance(points) * np.array([1.2, 1.7])
    return photo * oval(np.zeros_like(photo), points[29], radii, (1, 1, 1))


def cropped(photo, points):
    """Cut through the chin."""
    return photo[: int(points[8, 1] - 0.15 * eye_distance(points))]


# Each change, and the flag that it should raise.
DAMAGE = {
    "dimmed to a sixth": (lambda photo, _: photo // 6, "dark"),
    "half in shadow": (half_shadow, "dark"),
    "blurred": (blurred, "blurred"),
    "mask": (masked, "covered"),
    "sunglasses": (sunglasses, "covered"),
    "cut out on black": (cut_out, "covered"),
    "cut through the chin": (cropped, "cropped"),
    "red and blue swapped": (lambda photo, _: photo[..., ::-1], "red-blue-swapped"),
}


def outcomes(path, names=DAMAGE):
    """A face counts as found if its landmarks lie near those of the undamaged photo."""
    photo, face = open_photo(path)
    points = face.photo_landmarks
    yield "as it is", True, bool(photo_flags(face))
    for name in names:
        damage, flag = DAMAGE[name]
        faces = next(look([damage(photo, points)])).faces[:1]
        errors = [np.linalg.norm(f.photo_landmarks - points, axis=1).mean() for f in faces]
        found = any(error < 0.25 * eye_distance(points) for error in errors)
        yield name, found, found and flag in photo_flags(faces[0])


if __name__ == "__main__":
    data, names = Path(sys.argv[1]), sys.argv[2:] or DAMAGE
    people = pd.read_csv(data / "london/london_faces_info.csv", index_col="face_id")
    groups = people["face_eth"].replace(r".*asian.*", "asian", regex=True)
    rows = [
        (group, *outcome)
        for face, group in track(groups.items(), "London", len(groups))
        for outcome in outcomes(data / f"london/neutral_front/{face[1:]}_03.jpg", names)
    ]
    table = pd.DataFrame(rows, columns=["group", "photo", "found", "flagged"])
    print(table.groupby(["photo", "group"], sort=False).sum().unstack())
    for folder in ("london/smiling_front", "amfd/images"):
        flags = [photo_flags(open_photo(path)[1]) for path in (data / folder).glob("*.jpg")]
        print(f"{folder}: {sum(map(bool, flags))} of {len(flags)} flagged")
