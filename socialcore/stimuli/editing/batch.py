"""Where edits go: into the one file that is named, a series beside it, or a folder with a sheet."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from socialcore.common.files import checksum
from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.faces.photo_sets import Paths
from socialcore.faces.saving import write_file
from socialcore.stimuli.editing.request import UNREACHED, Request
from socialcore.stimuli.editing.series import Editing
from socialcore.stimuli.naming import manifest_in, photos_for
from socialcore.stimuli.pictures import check_picture, check_suffix, mark_of, photo_tile, sheet_data
from socialcore.stimuli.writing import Writer

SHEET = "sheet.pdf"  # a PDF, so that whatever reads the folder's images finds stimuli alone
_TILE = 320
_SHEET_FILES = 1000


def write_named(photo: Path, output: Path, editing: Editing) -> pd.DataFrame:
    """Edit a photo into the file that the user named, or into a series beside it with a table."""
    steps = editing.request.cells
    editing.zoom = editing.framing([photo])["zoom"]
    if len(steps) == 1:
        check_picture(output, [photo], mark=mark_of("trait"))
        (made,) = editing.pictures({output: steps[""]}, photo, keep_name=True)
        write_file(output, made.data)
        editing.account(pd.DataFrame([made.row]))
        return pd.DataFrame([made.row | {"file": str(output)}], columns=editing.columns).round(4)
    check_suffix(output)
    writer = _writer(output.with_suffix(".csv"), editing.columns, editing, output.suffix)
    table = writer.write({output.stem: [photo]}, editing.pictures, editing.account)
    writer.journal.unlink()  # the folder is the user's
    return table


def write_batch(photos: Paths, folder: Path, editing: Editing) -> pd.DataFrame:
    """Edit the photos that are not yet done, and return their rows of the manifest."""
    writer = _writer(manifest_in(folder), ["source", "status", *editing.columns], editing)
    writer.check(folder / SHEET)
    paths = photos_for(photos, folder)
    if editing.request.size:
        editing.zoom = writer.settle(lambda: editing.framing(paths))["zoom"]
    table = writer.write(writer.jobs(paths), editing.pictures, editing.account)
    made = writer.table().query("status == 'ok'")
    if len(made):
        writer.put(folder / SHEET, _sheet(made[:_SHEET_FILES], editing.request))
        log.info(f"{folder / SHEET} shows {min(len(made), _SHEET_FILES)} of {len(made)} pictures.")
    return table


def _writer(manifest: Path, columns: list[str], editing: Editing, suffix: str = ".png") -> Writer:
    request = editing.request
    scorer = editing.scorer
    model = checksum(scorer.file) if scorer.file else repr(scorer.model.summaries)
    return Writer(
        manifest,
        columns,
        settings=[asdict(request), model, editing.editor.shapes.round(4).tolist()],
        steps=request.cells,
        variants=["", UNREACHED],
        suffix=suffix,
    )


def _sheet(table: pd.DataFrame, request: Request) -> bytes:
    """Return a PDF of the edits, with a row for each photo."""
    shown = table[["file", *request.for_each_trait("achieved")]].to_numpy()
    tiles = (
        (photo_tile(file, _TILE), f"{Path(file).name}\n{', '.join(map('{:+.2f}'.format, sds))} SD")
        for file, *sds in track(shown, "Drawing the sheet")
    )
    steps = len(request.cells)
    traits = " and ".join(request.moved)
    title = f"Edited faces, and the predicted change in raters' impression of {traits}."
    return sheet_data(Path(SHEET), tiles, title, columns=steps if 1 < steps < 12 else 5, rows=5)
