"""Scores as a file for Excel, which also says what they are, and what they are not."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, can_write
from socialcore.common.tables import to_csv
from socialcore.common.version import __version__
from socialcore.models.shipped import shipped_name
from socialcore.models.wording import ready_limits, terms
from socialcore.scoring.scorer import Scorer

_FLAGS = {
    "tiny": "The face is very small in the photo.",
    "turned": "The head is turned to one side.",
    "rotated": "The face lay sideways or upside down, and was set upright.",
    "dark": "The photo is dark, or half the face is in shadow.",
    "blurred": "The face is blurred.",
    "covered": "Dark glasses, a mask or a cut-out hides part of the head.",
    "cropped": "The photo's edge cuts into the face.",
    "red-blue-swapped": "The skin looks blue.",
    "second-face": "The photo shows another face, and the larger one was scored.",
    "hard-to-find": "The face was hard to find, so its landmarks are less exact.",
    "bit-depth": "The file does not say how bright its 16-bit values are.",
    "template-off": "The template's points lie away from the face.",
    "unusual": "The face is unlike those that the model learned from.",
}
_COLUMNS = (
    "face_index is 0 for a photo's largest face, and status says why a photo has no scores. Where "
    "they are given, flags name what makes the scores less sure, and left, top, right and bottom "
    "are the face's box in pixels."
)


def describe_flags(flags: str) -> str:
    """Return a photo's `flags`, such as "dark turned", as a sentence each."""
    return " ".join(_FLAGS.get(flag, flag) for flag in flags.split())


def check_output(file: Path) -> None:
    """Refuse a file that is no spreadsheet, or that exists: it might hold ratings."""
    if file.suffix.lower() not in (".csv", ".xlsx"):
        raise SocialcoreError(f"The scores' file {file} must end in .csv or .xlsx.")
    if os.path.lexists(file):
        raise SocialcoreError(f"{file} exists already. Move it, or choose another name.")
    if not can_write(file.parent):
        raise SocialcoreError(f"No file can be written in the folder {file.parent}.")


def write_scores(scores: pd.DataFrame, file: str | os.PathLike[str], model: Scorer) -> None:
    """Write scores as a new file that Excel opens. Text stays text, and is never a formula.

    Parameters
    ----------
    scores : DataFrame
        What `Scorer.score` returned.
    file : path
        A `.csv`, or an `.xlsx`. That also has the sheet About, with the model, whom to cite, and
        what the scores are not.
    model : Scorer
        The model that gave them.

    Examples
    --------
    >>> model = socialcore.load_model()
    >>> socialcore.write_scores(model.score("faces/"), "scores.xlsx", model)
    """
    check_output(path := Path(file).expanduser())
    scores = scores.round(4)
    with atomic(path) as scratch:
        if path.suffix.lower() == ".csv":  # Excel needs the mark to read UTF-8
            scratch.write_bytes(to_csv(scores).encode("utf-8-sig", "backslashreplace"))
        else:
            _workbook(scores, model).save(scratch)


def _workbook(scores: pd.DataFrame, model: Scorer) -> Any:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    workbook = Workbook()
    sheet = workbook.active
    sheet.title = "Scores"
    _fill(sheet, [scores.columns, *scores.astype(object).to_numpy()])
    sheet.freeze_panes = "B2"
    for header in sheet[1]:
        header.font = Font(bold=True)
        width = 45 if header.value == "file" else max(10, len(header.value) + 3)
        sheet.column_dimensions[header.column_letter].width = width
    about = workbook.create_sheet("About")
    _fill(about, _about(scores, model))
    about.column_dimensions["A"].width = 18
    about.column_dimensions["B"].width = 100
    for row in about:
        row[0].font = Font(bold=True)
        for cell in row:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    return workbook


def _fill(sheet: Any, rows: Iterable[Iterable[Any]]) -> None:
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            if isinstance(value, str):  # XML cannot hold what is not printable
                text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in value)
                sheet.cell(row, column, text).data_type = "s"
            elif not pd.isna(value):
                sheet.cell(row, column, value)


def _about(scores: pd.DataFrame, scorer: Scorer) -> list[tuple[str, str]]:
    model = scorer.model
    scale = "{:g} to {:g}".format(*model.study["scale"]) if model.study["scale"] else "their own"
    flags = sorted(set(" ".join(scores.get("flags", [])).split()) & set(_FLAGS))
    return [
        ("The scores", f"Each is a predicted mean rating, on the raters' scale ({scale})."),
        ("What they are not", scorer.notice),
        *(("Limits", limit) for limit in ready_limits(model.study)),
        ("Other columns", _COLUMNS),
        ("Model", f"{shipped_name(scorer.file) or model.fit}, from {model.study['title']}"),
        ("Cite", f"socialcore {__version__}. {model.study['citation'] or ''}".strip()),
        ("Terms", "\n".join(terms(model))),
        *((f"Flag: {flag}", f"{_FLAGS[flag]} Its scores are less sure.") for flag in flags),
    ]
