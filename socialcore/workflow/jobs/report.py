"""The job that writes report.html and figures/accuracy.png."""

from pathlib import Path

from socialcore.common.files import write_text
from socialcore.common.messages import command
from socialcore.common.settings import AnalysisSettings, ReportSettings
from socialcore.report.page import draw_page
from socialcore.report.results import Results
from socialcore.report.sections import read_section
from socialcore.report.style import write_picture
from socialcore.studies.folder import StudyFolder


def write_report(
    folder: StudyFolder,
    sections: list[Path],
    choice: list[Path],
    headline: str,
    analysis: AnalysisSettings,
    settings: ReportSettings,
) -> None:
    """Write the report, with `sections` after its own and before Methods."""
    results = Results(folder, headline, analysis, bool(choice), program=command("").strip())
    page, figure = draw_page(results, [read_section(path) for path in sections], settings.photos)
    write_picture(folder.figure, figure, folder.study.simulated)
    write_text(folder.report, page)
