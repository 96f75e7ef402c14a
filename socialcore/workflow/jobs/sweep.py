"""Scoring every layer of each network with the paper's regression."""

from pathlib import Path
from typing import Any

from socialcore.common.files import read_json, write_json
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import SweepSettings
from socialcore.common.tables import write_table
from socialcore.features.catalogue import network_of
from socialcore.paper.selection import score_candidate, summarise_sweeps
from socialcore.report.sections import write_section
from socialcore.studies.fitting import load_problem
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages
from socialcore.tracking.experiments import sweep_run, write_record


def sweep_layers(
    folder: StudyFolder,
    features: str,
    recipe: Recipe,
    obstacle: str | None,
    settings: SweepSettings,
    seed: int,
    device: str,
) -> None:
    """Score each layer of a network. One without weights is noted and skipped."""
    from socialcore.paper.sweep import load_backbone, sweep_network

    if isinstance(backbone := obstacle or load_backbone(recipe, device), str):
        log.warning(f"{features} is not measured. {backbone}")
        swept: dict[str, Any] = {"not_measured": backbone, "scores": None}
    else:
        faces = StudyImages(folder).faces(folder.used.index)
        problem, _ = load_problem(folder, [], features)
        swept = sweep_network(backbone, faces, problem, settings, seed)
    write_json(folder.swept_network(features), {"title": network_of(recipe.network).title, **swept})


def score_baseline(folder: StudyFolder, features: str, repeats: int, seed: int) -> None:
    """Score a feature set that has no layers, on the sweep's splits."""
    problem, recipes = load_problem(folder, [features], features)
    kind, values = recipes[features].kind, problem.designs[0].matrix.shape[1]
    table = score_candidate(problem, repeats, seed)
    table = table.assign(layer="", pool="whole", values=values, depth=None, family=kind)
    write_json(folder.swept_baseline(features), {"title": kind, "scores": table.to_dict("list")})


def compare_networks(
    folder: StudyFolder, swept: list[Path], repeats: int, section: Path, record: Path
) -> None:
    from socialcore.report.sweep import sweep_section

    sweeps = {path.stem: read_json(path) for path in swept}
    tables = summarise_sweeps({name: sweep["scores"] for name, sweep in sweeps.items()})
    for name, table in tables.items():
        write_table(folder.sweep(name), table)
    write_section(section, sweep_section(sweeps, repeats, **tables))
    write_record(record, sweep_run(folder, sweeps, tables, repeats))
