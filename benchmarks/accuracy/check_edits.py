"""Are the ready editor's two basic edits distinct, and does an independent model see them?

python benchmarks/accuracy/check_edits.py $SOCIALCORE_DATA OUTPUT [--by] [--faces 102]

London's neutral fronts are edited at -1 and +1, into OUTPUT. Each judge is a network that had no
part in the edit, fitted on AMFD's neutral photos. Its changes are in SD of AMFD's ratings.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.linear_model import RidgeCV

import socialcore
from socialcore.common.files import list_images
from socialcore.faces.decode import decode

TRAITS = ["trustworthy", "dominant"]
JUDGES = ["vit_base", "siglip_base"]


def fit_judge(amfd: Path, features: str) -> RidgeCV:
    rated = pd.read_csv(amfd / "ratings.csv", index_col="image").filter(regex="^N", axis=0)[TRAITS]
    matrix = socialcore.embed([amfd / "images" / name for name in rated.index], features).to_numpy()
    penalties = matrix.var(axis=0).sum() * np.logspace(-2, 2, 9)
    return RidgeCV(penalties).fit(matrix, (rated - rated.mean()) / rated.std())


def main(data: Path, output: Path, by: bool = False, faces: int = 102) -> None:
    photos = list_images(data / "london" / "neutral_front")
    photos = [photos[i] for i in np.linspace(0, len(photos) - 1, faces).round().astype(int)]
    scorer, levels = socialcore.load_model(), {"by" if by else "strength": [-1, 0, 1]}
    unit = pd.Series({trait.name: trait.sd for trait in scorer.model.summaries} | {"age": 1})
    tables = {t: socialcore.edit_photos(photos, t, output / t, **levels) for t in TRAITS}
    before = tables[TRAITS[0]][1::3].set_index("source")[scorer.traits]
    tables = {trait: table.drop(table.index[1::3]) for trait, table in tables.items()}
    judges, rows = {name: fit_judge(data / "amfd", name) for name in JUDGES}, {}
    for trait, table in tables.items():
        moved = (table.set_index("source")[scorer.traits] - before.loc[table["source"]]) / unit
        row = {"reached": table["reached"].mean()}
        row |= {f"{name}, + less -": _ends(moved[name].to_numpy()).mean() for name in TRAITS}
        for name in ("age", "happy"):
            row |= {f"{name}, {how} move": moved[name].abs().agg(how) for how in ("mean", "max")}
        for name, judge in judges.items():
            judged = _ends(judge.predict(socialcore.embed(table["file"], name).to_numpy()))
            row[f"{name}: in order"] = (judged[:, TRAITS.index(trait)] > 0).mean()
            row |= {f"{name}: {t}": judged[:, i].mean() for i, t in enumerate(TRAITS)}
        rows[trait] = row
    print(pd.DataFrame(rows).round(3).to_string())
    files = np.stack([table["file"].to_numpy().reshape(-1, 2) for table in tables.values()], axis=1)
    changes = ([(decode(b) - decode(a).astype(float)).ravel() for a, b in own] for own in files)
    print(
        f"Mean pixel r of the two changes: {np.mean([np.corrcoef(c)[0, 1] for c in changes]):.2f}"
    )


def _ends(values: np.ndarray) -> np.ndarray:
    """Each face's upper end less its lower one."""
    return values[1::2] - values[::2]


if __name__ == "__main__":
    typer.run(main)
