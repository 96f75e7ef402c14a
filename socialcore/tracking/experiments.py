"""The runs of the paper's experiments and of transfer tests."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.files import read_json, write_json
from socialcore.studies.layout import Layout


@dataclass(frozen=True)
class RunRecord:
    name: str
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | Sequence[float]] = field(default_factory=dict)
    """Keys are letters, digits, `_` and `-`. A list is a curve, one step a value."""
    artifacts: Sequence[str] = ()
    """Files to attach, relative to the study's results folder."""
    children: Sequence["RunRecord"] = ()


def write_record(path: Path, record: RunRecord) -> None:
    write_json(path, asdict(record))


def read_record(path: Path) -> RunRecord:
    saved = read_json(path)
    return RunRecord(**saved | {"children": [RunRecord(**child) for child in saved["children"]]})


Saved = Mapping[str, Any]


def training_run(folder: Layout, network: str, summary: Saved) -> RunRecord:
    params = {"network": network, "photos": summary["photos"], **summary["sizes"]}
    metrics = {f"test_{key}": score for key, score in summary["scores"].items()} | summary["curves"]
    return RunRecord(f"train {network}", params, metrics, folder.inside(folder.training(network)))


def sweep_run(
    folder: Layout, sweeps: Saved, tables: Mapping[str, pd.DataFrame], repeats: int
) -> RunRecord:
    children, networks = [], tables["networks"].set_index("features")
    for name, sweep in sweeps.items():
        params = {key: sweep[key] for key in ("weights", "not_measured") if sweep.get(key)}
        metrics = {}
        if sweep["scores"]:
            own, best = tables["layers"].query("features == @name"), networks.loc[name]
            params |= {**best[["layer", "pool"]], "layers": " ".join(own["layer"])}
            metrics = {f"layers_{part}_pearson": list(own[part]) for part in ("validation", "test")}
            metrics["sweep_pearson"] = best["test"]
        children.append(RunRecord(f"sweep {name}", params, metrics))
    files = folder.inside(*map(folder.sweep, tables))
    return RunRecord("layer sweep", {"repeats": repeats}, {}, files, children)


def finetuning_run(folder: Layout, features: str, table: pd.DataFrame, history: Saved) -> RunRecord:
    name, means = f"fine-tune {features}", table.mean(numeric_only=True).dropna().to_dict()
    children = [RunRecord(f"{name}: {fold}", {}, c) for fold, c in history["curves"].items()]
    files = folder.inside(folder.tuning(features))
    return RunRecord(name, history["settings"], means, files, children)


def transfer_run(folder: Layout, other: str, table: pd.DataFrame) -> RunRecord:
    children = [
        RunRecord(
            f"{row['features']}: {row['trait']} on {other}",
            {key: row[key] for key in ("features", "trait", "rated_as", "faces")},
            {f"transfer_{key}": row[key] for key in ("pearson", "spearman", "low", "high")},
        )
        for row in table.to_dict("records")
    ]
    files = folder.inside(folder.transfer(other))
    return RunRecord(f"transfer to {other}", {"tested_on": other}, {}, files, children)


def traits_run(correlations: pd.DataFrame, params: Saved, files: list[str]) -> RunRecord:
    strongest = correlations.dropna().groupby("trait", sort=False).head(1)
    children = [
        RunRecord(f"measures: {trait}", {"trait": trait, "measure": name}, {"measure_pearson": r})
        for trait, name, r in strongest.itertuples(index=False)
    ]
    return RunRecord("what goes with each trait", params, {}, files, children)


def units_run(folder: Layout, features: str, table: pd.DataFrame, settings: Saved) -> RunRecord:
    (place,) = folder.inside(folder.visualisation(f"units/{features}"))
    children = [
        RunRecord(
            f"{features} units: {trait}",
            {"features": features, "trait": trait, "units": rows["unit"].tolist()},
            {"unit_response": float(rows["response"].mean())},
            [f"{place}/{unit}.png" for unit in rows["unit"]],
        )
        for trait, rows in table.groupby("trait", sort=False)
    ]
    metrics = {"units_drawn": table["unit"].nunique(), "unit_response": table["response"].mean()}
    params, files = {**settings, "features": features}, [f"{place}.csv", f"{place}.png"]
    return RunRecord(f"{features} units", params, metrics, files, children)
