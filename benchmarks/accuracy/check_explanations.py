"""Does hiding what `explain` ranks highest change a score more than hiding as much at random?

python benchmarks/accuracy/check_explanations.py [--flat] PHOTO...

Both are hidden as `explain` hides or, with --flat, under their mean colour, leaving the landmarks.
Random regions are blobs on the face, since hiding background would be too easy to beat.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import typer

from socialcore import load_model
from socialcore.common.arrays import Mask
from socialcore.common.progress import track
from socialcore.faces.find import open_photo
from socialcore.faces.frame import Face
from socialcore.scoring.explain import REGIONS, explain, hide_area

TRAITS = ("happy", "trustworthy", "dominant", "attractive")
TOP, RANDOM = 2, 2  # regions hidden together, and random draws to compare with
_FIRST_ON_THE_FACE = list(REGIONS).index("left cheek")


def blurred(face: Face, mask: Mask) -> Face:
    x, y = face.landmarks.round().astype(int).clip(0, len(mask) - 1).T
    return hide_area(face, mask, np.flatnonzero(mask[y, x]).tolist())


def covered(face: Face, mask: Mask) -> Face:
    pixels = face.pixels.copy()
    pixels[mask] = pixels[mask].mean(axis=0)
    return replace(face, pixels=pixels)


def random_mask(on_face: Mask, area: int, rng: np.random.Generator) -> Mask:
    noise = cv2.GaussianBlur(rng.standard_normal(on_face.shape), (0, 0), 20) + on_face
    return np.asarray(noise >= np.sort(noise, axis=None)[-area])


def hidings(
    photos: list[Path], traits: Sequence[str] = TRAITS, flat: bool = False, model: str = "ready"
) -> Iterator[dict[str, object]]:
    scorer, rng = load_model(model), np.random.default_rng(0)
    hide = covered if flat else blurred
    for photo in track(photos, "Explaining"):
        explanation = explain(face := open_photo(photo)[1], scorer)
        on_face = explanation.labels >= _FIRST_ON_THE_FACE
        for trait in traits:
            table, column = explanation.table(trait), scorer.traits.index(trait)
            top = np.isin(explanation.labels, table.index[:TOP])
            masks = [top, *(random_mask(on_face, top.sum(), rng) for _ in range(RANDOM))]
            scores = scorer.predict([hide(face, mask) for mask in masks])[:, column]
            change = np.abs(scores - explanation.scores[column]) / scorer.model.summary(trait).sd
            yield {
                "trait": trait,
                "folder": photo.parent.name,
                "top": change[0],
                "random": change[1:].mean(),
                "top_wins": change[0] > change[1:].mean(),
                "mouth_largest": table["region"][table["effect"].abs().idxmax()] == "mouth",
            }


def main(photos: list[Path], flat: bool = False) -> None:
    table = pd.DataFrame(hidings(photos, flat=flat))
    for keys in (["trait"], ["trait", "folder"]):
        summary = table.groupby(keys, sort=False).agg(
            faces=("top", "size"),
            top_sd=("top", "mean"),
            random_sd=("random", "mean"),
            top_wins=("top_wins", "sum"),
            mouth_largest=("mouth_largest", "sum"),
        )
        print(summary.round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    typer.run(main)
