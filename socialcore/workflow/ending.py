"""The last lines of a quiet run: its headline figure, its files, and what to type next."""

import csv
import shlex
from collections.abc import Sequence
from pathlib import Path

from socialcore.files import read_json
from socialcore.results.layout import Layout
from socialcore.workflow.project import command, results_folder

_MOST_FILES = 5


def closing_lines(targets: Sequence[Path]) -> list[str]:
    """Return the lines about the files that were asked for. A report stands for its study."""
    studies = [Layout(file.parent) for file in targets if file == Layout(file.parent).report]
    others = [f for f in targets if not any(f.is_relative_to(study.root) for study in studies)]
    lines = [f"Ready: {file}" for file in others[:_MOST_FILES]]
    if len(others) > _MOST_FILES:
        lines.append(f"and {len(others) - _MOST_FILES:,} more.")
    for study in studies:
        info = read_json(study.info)
        model = shlex.quote(str(study.root))
        results = study.root.parent
        ui = ["ui"] if results == results_folder(None) else ["ui", "--results", str(results)]
        lines += [
            "",
            _headline(study, info["traits"], info["simulated"]),
            f"Report: {study.report}",
            f"Next:   {command('init --images FOLDER --ratings FILE')}   # your own study"
            if info["source"] == "demo"
            else f"Next:   {command(f'score PHOTOS --model {model}')}   # score other photos",
            f"        {command(shlex.join(ui))}   # compare the fits",
        ]
    return lines


def _headline(study: Layout, traits: list[str], simulated: bool) -> str:
    fit = _rows(study.champions)[-1]["features"]  # that of all traits
    row = [row for row in _rows(study.analysis("accuracy")) if row["features"] == fit][-1]
    r, low, high = (float(row[f"pearson{end}"] or "nan") for end in ("", "_low", "_high"))
    what = traits[0] if len(traits) == 1 else f"the mean of {len(traits):,} traits"
    label = "Simulated data. " if simulated else ""
    return (
        f"{label}Agreement with the raters on faces held out from fitting:\n"
        f"  r = {r:.2f} (interval {low:.2f} to {high:.2f}) for {what}, "
        f"by the fit {fit}, on {int(row['faces']):,} faces."
    )


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
