"""Dress OMI's faces as the 10k US Adult Faces, in that set's layout, to rehearse the paper's run.

    python benchmarks/accuracy/omi_as_us10k.py $SOCIALCORE_DATA OUTPUT [--faces 1004]
    SOCIALCORE_DATA=OUTPUT ./run --config study=us10k paper=true

Pictures are ovals 256 px high. The seven traits that both studies have get 15 of OMI's ratings a
face, on 1 to 9. The catch questions and the raters' ids are invented.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from PIL import Image

from socialcore.common.progress import track
from socialcore.faces.find import open_photo
from socialcore.faces.warp import grid
from socialcore.stimuli.cut import cut

SIZE, RATERS = (200, 256), 15
SURVEYS = [
    {"smart": "intelligent", "trustworthy": "trustworthy"},
    {name: name for name in ("attractive", "familiar", "happy", "memorable", "typical")},
]


def main(data: Path, output: Path, faces: int = 1004) -> None:
    (images := output / "us10k" / "Face Images").mkdir(parents=True)
    names = {number: f"Google_1_Sample Face{number}_1_oval.jpg" for number in range(1, faces + 1)}
    outside = np.linalg.norm((grid(SIZE, SIZE) + 0.5) / SIZE * 2 - 1, axis=2, keepdims=True) > 1
    for number, name in track(names.items(), "Dressing"):
        pixels = cut(*open_photo(data / "omi" / "images" / f"{number}.jpg"), SIZE, fill=1.1)
        Image.fromarray(np.where(outside, np.uint8(255), pixels)).save(images / name)
    trials = pd.read_csv(data / "omi" / "attribute_ratings.zip")
    trials = trials[(trials["rating_type"] != "repeat") & (trials["stimulus"] <= faces)]
    trials = trials.assign(row=trials.groupby(["stimulus", "attribute"]).cumcount())
    wide = trials[trials["row"] < RATERS].pivot_table("rating", ["stimulus", "row"], "attribute")
    wide, number = (1 + wide * 0.08).round(), wide.index.get_level_values("stimulus")
    parts = [pd.DataFrame({"Filename": number.map(names), "Image #": number}, wide.index)]
    for index, survey in enumerate(SURVEYS):
        raters = 1000 * index + np.arange(len(wide)) % 900
        own = wide[list(survey)].rename(columns=survey)
        parts.append(own.assign(catch=5, catchAns=5, subID=raters))
    every = pd.concat(parts, axis=1).reset_index(drop=True)
    means = every.iloc[:, 1:].groupby(number).mean()
    means.insert(0, "Filename", means.index.map(names))
    with pd.ExcelWriter(output / "us10k" / "psychology-attributes.xlsx") as workbook:
        every.to_excel(workbook, sheet_name="All Data", index=False, na_rep="NaN")
        means.to_excel(workbook, sheet_name="Final Values", index=False, na_rep="NaN")


if __name__ == "__main__":
    typer.run(main)
