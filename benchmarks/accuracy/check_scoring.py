"""The ready model on real photos: accuracy, steadiness and flags.

python benchmarks/accuracy/check_scoring.py $SOCIALCORE_DATA/london
"""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from socialcore import load_model
from socialcore.faces.find import open_photo


def variants(path):
    photo, wall = Image.open(path), Image.new("RGB", (4000, 3000), "grey")
    wall.paste(photo, (2900, 400))
    fill = {"resample": Image.Resampling.BICUBIC, "fillcolor": photo.getpixel((5, 5))}
    return {
        "as it is, in another batch": photo,
        "rotated 10°": photo.rotate(-10, **fill),
        "rotated 20°": photo.rotate(20, **fill),
        "half size": photo.reduce(2),
        "off-centre in 12 megapixels": wall,
    }


def moves(ready, paths):
    """Each change's effect on each photo's scores, in standard deviations of the trait."""
    spread, tables = [summary.sd for summary in ready.model.summaries], []
    for path in paths:
        changed = variants(path)
        scores = ready.score(changed.values())[ready.traits].set_axis(list(changed))
        tables.append((scores - ready.score(path)[ready.traits].iloc[0]).abs() / spread)
    return pd.concat(tables).stack().groupby(level=0, sort=False)


def oval(path):
    """The face cut out on white as the 10k faces are: 256 px high, touching the picture's edges."""
    points = open_photo(path)[1].photo_landmarks
    (left, top), (right, bottom), (width, height) = points.min(0), points.max(0), np.ptp(points, 0)
    box = left - 0.08 * width, top - 0.5 * height, right + 0.08 * width, bottom + 0.06 * height
    face = Image.open(path).crop([round(edge) for edge in box])
    mask = Image.new("L", face.size)
    ImageDraw.Draw(mask).ellipse([0, 0, face.width - 1, face.height - 1], fill=255)
    face = Image.composite(face, Image.new("RGB", face.size, "white"), mask)
    face = face.resize((round(face.width * 256 / face.height), 256), Image.Resampling.LANCZOS)
    face.save(stream := io.BytesIO(), "JPEG", quality=90)
    return stream.getvalue()


def as_ovals(ready, paths):
    """How the ovals' scores follow the whole photos'."""
    traits = ["attractive", "trustworthy", "dominant"]
    whole, ovals = (ready.score(photos)[traits] for photos in (paths, map(oval, paths)))
    return pd.DataFrame({"r": whole.corrwith(ovals), "points moved": (ovals - whole).abs().mean()})


def carry_over(ready, london):
    neutral, smiling = (
        ready.score(london / f"{kind}_front", details=True) for kind in ("neutral", "smiling")
    )
    rated = pd.read_csv(london / "london_faces_ratings.csv").filter(regex=r"^X\d").mean()
    return {
        "attractive, r": np.corrcoef(neutral["attractive"], rated.sort_index())[0, 1],
        "smiling photo is happier": (smiling["happy"] > neutral["happy"]).sum(),
        "fronts flagged": (pd.concat([neutral, smiling])["flags"] != "").sum(),
    }


if __name__ == "__main__":
    model, folder = load_model(), Path(sys.argv[1])
    print(carry_over(model, folder))
    print(as_ovals(model, sorted(folder.glob("neutral_front/*.jpg"))))
    turned = model.score(sorted(folder.glob("three_quarter/*.jpg"))[::17], details=True)
    print(turned[["status", "flags"]].value_counts())
    print(moves(model, sorted(folder.glob("neutral_front/*.jpg"))[::6]).agg(["mean", "max"]))
