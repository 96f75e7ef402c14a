"""Pictures and tables of what goes with each trait."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from socialcore.arrays import Pixels
from socialcore.config.names import slugs
from socialcore.config.visualisation import VisualisationSettings
from socialcore.features.matrix import read_matrix
from socialcore.files import atomic
from socialcore.impressions.editing.editor import Editor, read_editor
from socialcore.impressions.portraits import average_face, correlate_measures, extremes
from socialcore.progress import track
from socialcore.report.sections import write_section
from socialcore.report.style import mark_simulated
from socialcore.report.visualisation import traits_section
from socialcore.steps.planned import PlannedStudy
from socialcore.tables import read_by_face, write_table
from socialcore.tracking.run_record import RunRecord, write_record


def portray_traits(
    *,
    plan: Path,
    ratings: Path,
    geometry: Path,
    editor: Path,
    settings: VisualisationSettings,
    averages: Path,
    measures: Path,
    measures_figure: Path,
    shapes: Path,
    shapes_figure: Path,
    section: Path,
    record: Path,
) -> None:
    study, directions = PlannedStudy(plan), read_editor(editor)
    ids, matrix, _ = read_matrix(geometry)
    rated, simulated = read_by_face(ratings).loc[ids], directions.study["simulated"]
    pairs, count = {}, 0
    for trait, slug in track(slugs(list(rated)).items(), "Averaging faces"):
        groups = extremes(rated[trait], settings.average_of)
        pairs[trait] = [average_face(study.faces(group)) for group in groups]
        count = max(count, len(groups[0]))
        write_picture(averages / f"{slug}.png", np.hstack(pairs[trait]), simulated)
    correlations = correlate_measures(matrix, ids, rated)
    write_table(measures, correlations)
    write_table(shapes, _shape_table(directions))
    changes = dict(zip(directions.traits, directions.shapes, strict=True))
    drawn = traits_section(pairs, count, directions.mean_shape, changes, correlations)
    write_section(section, drawn)
    for path, panel in zip([shapes_figure, measures_figure], drawn.panels[1:], strict=True):
        write_picture(path, panel.png, simulated)
    strongest = correlations.dropna().groupby("trait", sort=False).head(1)
    children = [
        RunRecord(
            f"measures: {trait}", {"trait": trait, "measure": measure}, {"measure_pearson": r}
        )
        for trait, measure, r in strongest.itertuples(index=False)
    ]
    # The averages stay out of the store, as the study's photos do.
    files = [f"visualisation/{p.name}" for p in (measures, measures_figure, shapes, shapes_figure)]
    params = {"faces": len(ids), "average_of": count}
    write_record(record, RunRecord("what goes with each trait", params, {}, files, children))


def write_picture(path: Path, picture: Pixels | bytes, simulated: bool) -> None:
    """Pixels or a PNG's bytes, under a banner if the study is simulated."""
    if not isinstance(picture, bytes):
        stream = io.BytesIO()
        Image.fromarray(picture).save(stream, "PNG")
        picture = stream.getvalue()
    with atomic(path) as scratch:
        scratch.write_bytes(mark_simulated(picture) if simulated else picture)


def _shape_table(editor: Editor) -> pd.DataFrame:
    """Each landmark's mean place and its movement for one standard deviation, in frame pixels."""
    tables = [
        pd.DataFrame(np.hstack([editor.mean_shape, change]), columns=["x", "y", "dx", "dy"])
        for change in editor.shapes.astype(float)
    ]
    return pd.concat(tables, keys=editor.traits, names=["trait", "landmark"]).round(3).reset_index()
