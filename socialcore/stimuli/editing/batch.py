"""Editing many photos into one folder, with a manifest and a sheet. A second run resumes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, digest, file_digest, read_json, write_json
from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.common.tables import write_table
from socialcore.faces.decode import UnusableImageError
from socialcore.stimuli.editing.edit import UneditableError
from socialcore.stimuli.editing.request import Request
from socialcore.stimuli.editing.series import Editing, say_shortfall, write_series
from socialcore.stimuli.pictures import check_new, photo_tile, write_sheet
from socialcore.stimuli.writing import MANIFEST, output_names

SHEET = "sheet.pdf"  # a PDF, so that whatever reads the folder's images finds stimuli alone
_RECORDS = ".socialcore-edit"
_WRITTEN = f"{_RECORDS}/written"  # the checksums of each manifest and sheet
_UNFINISHED = "unfinished"  # in place of the checksum of a file that is being made
_TILE = 320
_SHEET_FILES = 1000

Record = dict[str, Any]
"""A photo's output `name`, `path` and `content`, its `files`' checksums, and its `rows`."""


def write_batch(given: Sequence[Path], folder: Path, editing: Editing) -> pd.DataFrame:
    """Edit the photos that are not yet done, and return their rows of the manifest."""
    records = {r["name"]: r for r in map(read_json, (folder / _RECORDS).glob("[!.]*.json"))}
    names = _with_earlier_names(output_names(given, folder), records)
    _claim_folder(folder, names, records, editing)
    todo = {}
    for photo, name in names.items():
        if name in records:
            records[name]["rows"] = [row | {"source": str(photo)} for row in records[name]["rows"]]
        if name not in records or not _is_done(records[name], photo, folder):
            todo[photo] = name

    def table(of: Iterable[str]) -> pd.DataFrame:
        rows = [row for name in sorted(of) for row in records[name]["rows"]]
        rows = [row | {"file": str(folder / row["file"])} if "file" in row else row for row in rows]
        return pd.DataFrame(rows, columns=["source", "status", *editing.columns]).round(4)

    def write_manifest() -> None:
        with _recorded(folder, MANIFEST) as scratch:
            write_table(scratch, table(records))

    if done := len(names) - len(todo):
        log.info(f"{done} of {len(names)} photos are already done.")
    for photo, name in track(todo.items(), "Editing"):
        records[name] = _edit(photo, folder, name, editing)
        write_manifest()
    write_manifest()
    whole = table(records)
    made = whole[whole["status"] == "ok"]
    _write_sheet(folder, made, editing.request)
    say_shortfall(made)
    return table(names.values())


def _with_earlier_names(names: dict[Path, str], records: dict[str, Record]) -> dict[Path, str]:
    """Return the outputs' names, with the earlier one for a photo that has been edited before."""
    by_path = {Path(record["path"]): name for name, record in records.items()}
    moved = {name: records[name]["content"] for path, name in by_path.items() if not path.exists()}
    for photo in names:
        if photo.resolve() in by_path:
            names[photo] = by_path[photo.resolve()]
        elif moved and (content := _checksum(photo)) and content in moved.values():
            names[photo] = next(name for name in moved if moved[name] == content)
            del moved[names[photo]]
    return names


def _claim_folder(
    folder: Path, names: dict[Path, str], records: dict[str, Record], editing: Editing
) -> None:
    """Refuse to mix batches, or to replace a file that is not as this batch left it."""
    scorer = editing.scorer
    model = _checksum(scorer.file) if scorer.file else repr(scorer.model.summaries)
    settings = digest([asdict(editing.request), model, editing.editor.shapes.round(4).tolist()])
    stamp = folder / _RECORDS / "settings"
    if stamp.is_file() and read_json(stamp) != settings:
        raise SocialcoreError(
            f"{folder} holds a batch made with other options or another model. "
            "Choose another `output`."
        )
    written = (folder / _WRITTEN).read_text().split() if (folder / _WRITTEN).exists() else []
    check_new(f for f in (folder / MANIFEST, folder / SHEET) if _checksum(f) not in written)
    taken: dict[str, Path] = {}
    for photo, name in names.items():
        earlier = records.get(name, {"files": {}})
        elsewhere = earlier["files"] and earlier["path"] != str(photo.resolve())
        first = taken.setdefault(name.casefold(), photo)
        if first != photo or (elsewhere and earlier["content"] != _checksum(photo)):
            raise SocialcoreError(
                f"{folder} holds edits of {earlier.get('path', first)}, which those of {photo} "
                "would replace. Choose another `output`."
            )
        for file in _files_of(name, editing):
            if earlier["files"].get(file, "") not in (_UNFINISHED, _checksum(folder / file)):
                check_new([folder / file])
    write_json(stamp, settings)


def _files_of(name: str, editing: Editing) -> list[str]:
    """Return every name within the folder that a photo's pictures can get."""
    return [file.as_posix() for file in editing.request.all_files(Path(name))]


@contextmanager
def _recorded(folder: Path, name: str) -> Iterator[Path]:
    """Write as `atomic` does, and note the content as this batch's own."""
    with atomic(folder / name) as scratch:
        yield scratch
        with (folder / _WRITTEN).open("a") as written:
            print(file_digest(scratch), file=written)


def _checksum(file: Path) -> str | None:
    return file_digest(file) if file.is_file() and os.access(file, os.R_OK) else None


def _is_done(record: Record, photo: Path, folder: Path) -> bool:
    """Return whether a photo's edits are intact and current. A missing photo keeps them."""
    if not record["files"] or _checksum(photo) not in (record["content"], None):
        return False
    return all(_checksum(folder / file) == was for file, was in record["files"].items())


def _edit(photo: Path, folder: Path, name: str, editing: Editing) -> Record:
    """Write a photo's pictures and its record, and return that."""
    files = _files_of(name, editing)
    record: Record = {"name": name, "path": str(photo.resolve()), "content": _checksum(photo)}
    place = folder / _RECORDS / f"{digest(name)}.json"
    write_json(place, record | {"files": dict.fromkeys(files, _UNFINISHED), "rows": []})
    try:
        rows = [
            row | {"file": Path(row["file"]).relative_to(folder).as_posix(), "status": "ok"}
            for row in write_series(photo, folder / name, editing)
        ]
    except (UnusableImageError, UneditableError) as error:
        status = str(error).removeprefix(f"{photo}: ").removesuffix(".")
        log.warning(f"{photo}: {status}.")
        rows = [{"status": status, "trait": editing.request.title}]
    made = {row["file"]: _checksum(folder / row["file"]) for row in rows if "file" in row}
    for other in files - made.keys():  # part of a series, or made of what the photo once held
        (folder / other).unlink(missing_ok=True)
    record |= {"files": made, "rows": [row | {"source": str(photo)} for row in rows]}
    write_json(place, record)
    return record


def _write_sheet(folder: Path, table: pd.DataFrame, request: Request) -> None:
    """Draw the first edits on the pages of a PDF, with a row for each photo."""
    shown = table[["file", *request.for_each_trait("achieved")]].to_numpy()[:_SHEET_FILES]
    labels = {
        Path(file): ", ".join(map("{:+.2f}".format, changes))
        for file, *changes in shown
        if Path(file).is_file()
    }
    if not labels:
        return
    tiles = (
        (photo_tile(file, _TILE), f"{file.name}\n{changes} SD")
        for file, changes in track(labels.items(), "Drawing the sheet")
    )
    steps = len(request.levels) ** len(request.moved)
    traits = " and ".join(request.moved)
    title = f"Edited faces, and the predicted change in raters' impression of {traits}."
    with _recorded(folder, SHEET) as scratch:
        write_sheet(scratch, tiles, title, columns=steps if 1 < steps < 12 else 5, rows=5)
    log.info(f"{folder / SHEET} shows {len(labels)} of the {len(table)} files in {MANIFEST}.")
