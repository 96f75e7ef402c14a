"""The ready model on real photos: accuracy, steadiness and flags.

python benchmarks/accuracy/check_scoring.py $SOCIALCORE_DATA/london
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from socialcore import load_model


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
    turned = model.score(sorted(folder.glob("three_quarter/*.jpg"))[::17], details=True)
    print(turned[["status", "flags"]].value_counts())
    print(moves(model, sorted(folder.glob("neutral_front/*.jpg"))[::6]).agg(["mean", "max"]))
