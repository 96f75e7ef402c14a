"""The job that writes report.html and figures/accuracy.png."""

from pathlib import Path

from socialcore.config.analysis import AnalysisSettings, ReportSettings
from socialcore.files import atomic, read_json, write_text
from socialcore.progress import track
from socialcore.report.accuracy import accuracy
from socialcore.report.audit import groups
from socialcore.report.learning import learning_curve
from socialcore.report.overview import faces_used, summary
from socialcore.report.page.render import for_sharing, render_page
from socialcore.report.raters import agreement, model_and_people, trait_structure
from socialcore.report.results import Fit, Results, Study
from socialcore.report.sections import read_section
from socialcore.tables import TEXT_COLUMNS, read_by_face, read_table

PARTS = (
    *(summary, faces_used, accuracy, agreement),
    *(model_and_people, trait_structure, learning_curve, groups),
)
_TEXT = (*TEXT_COLUMNS, "note", "reason", "baseline", "other", "covariate")


def write_report(
    *,
    study: Path,
    faces: Path,
    face_notes: Path,
    dropped_raters: Path,
    ratings: Path,
    predictions: Path,
    metrics: Path,
    fits: list[Path],
    analyses: list[Path],
    sections: list[Path],
    headline: str,
    analysis: AnalysisSettings,
    settings: ReportSettings,
    page: Path,
    figure: Path,
) -> None:
    """`predictions` are the headline fit's; `sections` follow the page's own, before Methods."""
    listed = read_table(faces, _TEXT)
    rated = read_by_face(ratings).reindex(listed.loc[listed["status"] == "ok", "face"])
    results = Results(
        study=Study.model_validate(read_json(study)),
        faces=listed,
        face_notes=read_json(face_notes),
        dropped_raters=read_table(dropped_raters, _TEXT),
        rated=rated,
        predicted=read_by_face(predictions).reindex_like(rated),
        metrics=read_table(metrics),
        fits={path.stem: Fit.model_validate(read_json(path)) for path in fits},
        headline=headline,
        analyses={path.stem: read_table(path, _TEXT) for path in analyses},
        settings=analysis,
    )
    drawn = {part: part(results) for part in track(PARTS, "Drawing the report")}
    shown = {
        source: for_sharing(section, results.study.simulated, settings.photos)
        for source, section in [*drawn.items(), *((path, read_section(path)) for path in sections)]
        if section
    }
    with atomic(figure) as scratch:
        scratch.write_bytes(shown[accuracy].panels[0].png)
    write_text(page, render_page(results, list(shown.values())))
