"""Editing many photos into one folder, with a manifest and a sheet. A second run resumes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.api.models import load_model, model_file
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, digest, file_digest, read_json, write_json
from socialcore.common.messages import log
from socialcore.common.progress import batched, track
from socialcore.common.tables import to_csv
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.sheets import draw_sheet
from socialcore.stimuli.editing.edit import UneditableError
from socialcore.stimuli.editing.request import SAME_PERSON, Request
from socialcore.stimuli.editing.series import Editing, plan_edits, say_shortfall, write_series
from socialcore.stimuli.pictures import AnyPath, as_paths, check_new, photo_tile
from socialcore.stimuli.writing import MANIFEST, output_names

SHEET = "sheet.pdf"  # a PDF, so that whatever reads the folder's images finds stimuli alone
_RECORDS = ".socialcore-edit"
_WRITTEN = f"{_RECORDS}/written"  # the checksums of each manifest and sheet
_UNFINISHED = "unfinished"  # in place of the checksum of a file that is being made
_TILE, _SHEET_FILES = 320, 1000


def edit_photos(
    photos: AnyPath | Iterable[AnyPath],
    trait: str | Sequence[str],
    output: AnyPath,
    *,
    by: float | Sequence[float] = (),
    strength: float | Sequence[float] = (),
    steps: int | None = None,
    hold: str | Sequence[str] = (),
    free: str | Sequence[str] = (),
    size: tuple[int, int] | None = None,
    shape_only: bool = False,
    max_distance: float = SAME_PERSON,
    model: str | Path | None = None,
    editor: AnyPath | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Edit photos so that raters would see more or less of a trait in each face.

    A second call with the same options resumes, and makes only what is missing.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them. The largest face in each is edited.
    trait : str or sequence of str
        The trait to change. Several give the full grid of their levels.
    output : path
        The folder for the PNG files, `manifest.csv` and `sheet.pdf`.
    by : float or sequence of float, default 1
        The changes in score to search for, in standard deviations, from -3 to 3.
    strength : float or sequence of float
        In place of `by`, fixed changes of face, in standard deviations of faces, from -3 to 3.
    steps : int, optional
        This many even levels within ±`by` or ±`strength`; by default, a strength of ±2.
    hold : str or sequence of str
        Further traits to keep as they are.
    free : str or sequence of str
        Which of "age", "sex" and "smile" may change.
    size : (width, height), optional
        First align each face, and cut the photo to this many pixels.
    shape_only : bool
        Leave the skin's colour and texture alone.
    max_distance : float
        Stop short of this identity distance from the original, as dlib measures it.
    model, device
        As for `load_model`.
    editor : path, optional
        An `editor.npz`. By default, that of the model's study.

    Returns
    -------
    pandas.DataFrame
        A row a file: `source`, `status`, `file`, `trait`, `by`, `achieved`, `reached`, `strength`,
        `identity_distance`, `held`, then its scores. A grid has `by_<trait>` and so on. A photo
        that cannot be edited has one row.

    Examples
    --------
    >>> socialcore.edit_photos("photos", ["trustworthy", "dominant"], "stimuli", strength=[-2, 2])
    """
    moved, held, freed, bys, strengths = (
        np.ravel(given).tolist() for given in (trait, hold, free, by, strength)
    )
    request = Request(moved, held, freed, bys, strengths, steps, size, shape_only, max_distance)
    scorer = load_model(model_file(model, moved), device)
    editing = plan_edits(scorer, Path(editor) if editor else None, request)
    return write_batch(as_paths(photos), Path(output), editing)


def write_batch(given: Sequence[Path], folder: Path, editing: Editing) -> pd.DataFrame:
    """Edit the photos that are not yet done, and return their rows of the manifest."""
    records = {r["name"]: r for r in map(read_json, (folder / _RECORDS).glob("[!.]*.json"))}
    names, request = _with_earlier_names(output_names(given, folder), records), editing.request
    made_by = [_checksum(editing.scorer.file or folder), editing.editor.shapes.round(4).tolist()]
    _check_folder(folder, names, records, request, digest([asdict(request), *made_by]))
    for photo, name in names.items():
        for row in records.get(name, {}).get("rows", []):
            row["source"] = str(photo)

    def table(of: Iterable[str]) -> pd.DataFrame:
        rows = [row for name in of for row in records[name]["rows"]]
        rows = [row | {"file": str(folder / row["file"])} if "file" in row else row for row in rows]
        return pd.DataFrame(rows, columns=["source", "status", *editing.columns]).round(4)

    todo = {p: name for p, name in names.items() if not _is_done(records.get(name), p, folder)}
    if len(todo) < len(names):
        log.warning(f"{len(names) - len(todo)} of {len(names)} photos are already done.")
    for photo, name in track(todo.items(), "Editing", len(todo)):
        records[name] = _edit(photo, folder, name, editing)
        _write_manifest(folder, table(sorted(records)))
    _write_manifest(folder, whole := table(sorted(records)))
    _write_sheet(folder, made := whole[whole["status"] == "ok"], request)
    say_shortfall(made)
    return table(sorted(names.values()))


def _with_earlier_names(names: dict[Path, str], records: dict[str, Any]) -> dict[Path, str]:
    """Return the outputs' names, with the earlier one for a photo that has been edited before."""
    by_path = {Path(record["path"]): name for name, record in records.items()}
    moved = {name: records[name]["content"] for path, name in by_path.items() if not path.exists()}
    for photo in names:
        if (path := photo.resolve()) in by_path:
            names[photo] = by_path[path]
        elif moved and (content := _checksum(photo)) and content in moved.values():
            names[photo] = next(name for name in moved if moved[name] == content)
            del moved[names[photo]]
    return names


def _check_folder(
    folder: Path, names: dict[Path, str], records: dict[str, Any], request: Request, settings: str
) -> None:
    """Refuse to mix batches, or to replace a file that is not as this batch left it."""
    if (stamp := folder / _RECORDS / "settings").is_file() and read_json(stamp) != settings:
        raise SocialcoreError(
            f"{folder} holds a batch made with other options or another model. "
            "Choose another --output."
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
                "would replace. Choose another --output."
            )
        for file in request.all_files(folder / name):
            was = earlier["files"].get(file.relative_to(folder).as_posix(), "")
            if was not in (_UNFINISHED, _checksum(file)):
                check_new([file])
    write_json(stamp, settings)


@contextmanager
def _own_file(folder: Path, name: str) -> Iterator[Path]:
    """Write as `atomic` does, and note the content as this batch's own."""
    with atomic(folder / name) as scratch:
        yield scratch
        with (folder / _WRITTEN).open("a") as written:
            print(file_digest(scratch), file=written)


def _write_manifest(folder: Path, table: pd.DataFrame) -> None:
    with _own_file(folder, MANIFEST) as scratch:
        scratch.write_text(to_csv(table), encoding="utf-8")


def _checksum(file: Path) -> str | None:
    return file_digest(file) if file.is_file() and os.access(file, os.R_OK) else None


def _is_done(record: dict[str, Any] | None, photo: Path, folder: Path) -> bool:
    """Whether a photo's edits are intact and current. A photo that is missing keeps them."""
    if not record or not record["files"] or _checksum(photo) not in (record["content"], None):
        return False
    return all(_checksum(folder / file) == was for file, was in record["files"].items())


def _edit(photo: Path, folder: Path, name: str, editing: Editing) -> dict[str, Any]:
    files = {f.relative_to(folder).as_posix(): f for f in editing.request.all_files(folder / name)}
    record: dict[str, Any] = {"name": name, "path": str(photo.resolve())}
    record["content"] = _checksum(photo)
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
        rows = [{"status": status, "trait": " x ".join(editing.request.moved)}]
    made = {row["file"]: _checksum(files[row["file"]]) for row in rows if "file" in row}
    for other in set(files) - set(made):  # part of a series, or made of what the photo once held
        files[other].unlink(missing_ok=True)
    record |= {"files": made, "rows": [row | {"source": str(photo)} for row in rows]}
    write_json(place, record)
    return record


def _write_sheet(folder: Path, table: pd.DataFrame, request: Request) -> None:
    """Draw the first edits on the pages of a PDF, with a row for each photo."""
    steps, traits = len(request.files(Path("any.png"))), " and ".join(request.moved)
    across, pages = steps if 1 < steps < 12 else 5, []
    changes = table[request.for_each_trait("achieved")].to_numpy()[:_SHEET_FILES]
    rows = [row for row in zip(map(Path, table["file"]), changes, strict=False) if row[0].is_file()]
    title = f"Edited faces, and the predicted change in raters' impression of {traits}."
    for page in batched(track(rows, "Drawing the sheet"), 5 * across):
        tiles = [photo_tile(file, _TILE) for file, _ in page]
        labels = [f"{f.name}\n{', '.join(f'{c:+.2f}' for c in own)} SD" for f, own in page]
        pages.append(draw_sheet(tiles, labels, title, across))
    if pages:
        with _own_file(folder, SHEET) as scratch:
            pages[0].save(scratch, save_all=True, append_images=pages[1:], quality=90)
        log.warning(f"{folder / SHEET} shows {len(rows)} of the {len(table)} files in {MANIFEST}.")
