"""The editor, and pictures and tables of what goes with each trait."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from socialcore.common.files import slugs
from socialcore.common.progress import track
from socialcore.common.settings import VisualisationSettings
from socialcore.common.tables import read_by_face, read_table, write_table
from socialcore.features.matrix import read_matrix
from socialcore.models.wording import describe_recipe
from socialcore.paper.portraits import average_face, correlate_measures, extremes, shape_table
from socialcore.report.sections import write_section
from socialcore.stimuli.editing import learn
from socialcore.stimuli.editing.editor import read_editor, roles_of, write_editor
from socialcore.studies.fitting import load_problem
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages
from socialcore.tracking.experiments import traits_run, units_run, write_record


def learn_editor(folder: StudyFolder, predicted: list[Path]) -> None:
    """Write the study's editor. `predicted` is the ready model's scores, if the run has them."""
    images, rated = StudyImages(folder), folder.rated
    roles = roles_of(list(rated), folder.study.like)
    scores = read_by_face(predicted[0]) if predicted else rated[[]]
    groups = read_table(folder.groups, text=["face"]).set_index("face")
    others = learn.stand_ins(scores, groups).reindex(rated.index)
    others = others.drop(columns=[*roles.values(), *rated], errors="ignore")
    landmarks = np.stack([face.landmarks for face in images.faces(rated.index)])
    faces = track(images.faces(rated.index), "Learning directions", len(rated))
    editor = learn.learn_editor(faces, landmarks, rated.join(others), folder.about)
    write_editor(folder.editor, replace(editor, roles=roles | roles_of(list(others))))


def portray_traits(
    folder: StudyFolder, settings: VisualisationSettings, section: Path, record: Path
) -> None:
    from socialcore.report.style import write_picture
    from socialcore.report.visualisation import traits_section

    images, editor, file = StudyImages(folder), read_editor(folder.editor), folder.visualisation
    rated, simulated, pairs, count = folder.rated, editor.study["simulated"], {}, 0
    for trait, slug in track(slugs(list(rated)).items(), "Averaging faces"):
        groups = extremes(rated[trait], settings.average_of)
        pairs[trait] = [average_face(images.faces(group)) for group in groups]
        count = max(count, len(groups[0]))
        write_picture(file(f"averages/{slug}.png"), np.hstack(pairs[trait]), simulated)
    ids, geometry, _ = read_matrix(folder.features("geometry"))
    write_table(file("measures.csv"), measures := correlate_measures(geometry, ids, rated))
    changes = dict(zip(rated, editor.shapes, strict=False))  # what else it holds comes last
    write_table(file("shapes.csv"), shape_table(editor.mean_shape, changes))
    write_section(
        section, drawn := traits_section(pairs, count, editor.mean_shape, changes, measures)
    )
    for name, panel in zip(("shapes", "measures"), drawn.panels[1:], strict=True):
        write_picture(file(f"{name}.png"), panel.png, simulated)
    # The averages stay out of the store, as the study's photos do.
    kept = folder.inside(*map(file, ("measures.csv", "measures.png", "shapes.csv", "shapes.png")))
    write_record(record, traits_run(measures, {"faces": len(ids), "average_of": count}, kept))


def draw_units(
    folder: StudyFolder,
    features: str,
    settings: VisualisationSettings,
    device: str,
    section: Path,
    record: Path,
) -> None:
    from socialcore.paper.units import picture_units
    from socialcore.report.style import write_picture
    from socialcore.report.visualisation import units_section

    problem, recipes = load_problem(folder, [features], features)
    table, drawn = picture_units(problem, recipes[features], list(folder.rated), settings, device)
    place = folder.visualisation(f"units/{features}")
    write_table(place.with_suffix(".csv"), table)
    for unit, pixels in drawn.items():
        write_picture(place / f"{unit}.png", pixels, simulated=False)
    strips = {t: [drawn[u] for u in rows["unit"]] for t, rows in table.groupby("trait", sort=False)}
    part = units_section(features, describe_recipe(recipes[features]), strips, table)
    write_section(section, part)
    write_picture(place.with_suffix(".png"), part.panels[0].png, folder.study.simulated)
    used = settings.model_dump(include={"units", "steps", "seed"})
    write_record(record, units_run(folder, features, table, used))
