"""Report sections and MLflow runs for the trained networks, the sweep and fine-tuning.

They are jobs of their own, so that a change of wording trains nothing again.
"""

from pathlib import Path

import pandas as pd

from socialcore.files import read_json
from socialcore.report.finetune import finetune_section
from socialcore.report.networks import network_section, untrained_section
from socialcore.report.sections import write_section
from socialcore.report.sweep import sweep_section
from socialcore.tables import read_table, write_table
from socialcore.tracking.run_record import RunRecord, write_record
from socialcore.training.selection import compare_families, summarise_layers, summarise_networks


def describe_network(
    plan: Path, name: str, obstacle: str | None, trained: list[Path], section: Path, record: Path
) -> None:
    """`trained` is the network's summary and its list of photos, unless there is an obstacle."""
    if obstacle:
        write_section(section, untrained_section(name, obstacle))
        write_record(record, RunRecord(f"train {name}", {"not_measured": obstacle}))
        return
    summary, listed = map(read_json, trained)
    own = {row.get("sha256") for row in read_json(plan)["rows"]}
    shared = sum(photo["sha256"] in own for photo in listed["photos"])
    write_section(section, network_section(name, summary, shared))
    params = {"network": name, "photos": summary["photos"], **summary["sizes"]}
    metrics = {f"test_{key}": score for key, score in summary["scores"].items()} | summary["curves"]
    write_record(record, RunRecord(f"train {name}", params, metrics, [f"networks/{name}.json"]))


def compare_networks(
    swept: list[Path], layers: Path, networks: Path, families: Path, section: Path, record: Path
) -> None:
    sweeps = {path.stem: read_json(path) for path in swept}
    measured = {name: sweep["scores"] for name, sweep in sweeps.items() if sweep["scores"]}
    parts = [pd.DataFrame(rows).assign(features=name) for name, rows in measured.items()]
    scores = pd.concat(parts, ignore_index=True).astype({"depth": float})
    tables = summarise_layers(scores), summarise_networks(scores), compare_families(scores)
    files, repeats = (layers, networks, families), scores["split"].nunique()
    for file, table in zip(files, tables, strict=True):
        write_table(file, table)
    write_section(section, sweep_section(sweeps, *tables, repeats))
    children = []
    for name, sweep in sweeps.items():
        params = {key: sweep[key] for key in ("weights", "not_measured") if sweep.get(key)}
        metrics = {}
        if name in measured:
            own, best = (
                tables[0].query("features == @name"),
                tables[1].set_index("features").loc[name],
            )
            params |= {
                "layer": best["layer"],
                "pool": best["pool"],
                "layers": " ".join(own["layer"]),
            }
            metrics = {
                f"layers_{part}_pearson": own[part].tolist() for part in ("validation", "test")
            }
            metrics["sweep_pearson"] = best["test"]
        children.append(RunRecord(f"sweep {name}", params, metrics))
    attached = [f"sweep/{file.name}" for file in files]
    write_record(record, RunRecord("layer sweep", {"repeats": repeats}, {}, attached, children))


def describe_finetuning(comparison: Path, history: Path, section: Path, record: Path) -> None:
    features, table, saved = comparison.stem, read_table(comparison), read_json(history)
    write_section(section, finetune_section(features, table, saved))
    name, means = f"fine-tune {features}", table.mean(numeric_only=True).dropna().to_dict()
    children = [
        RunRecord(f"{name}: {fold}", {}, curves) for fold, curves in saved["curves"].items()
    ]
    attached = [f"finetune/{comparison.name}"]
    write_record(record, RunRecord(name, saved["settings"], means, attached, children))
