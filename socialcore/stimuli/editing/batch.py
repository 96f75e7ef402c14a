"""Editing many photos into one folder, with a manifest and a sheet. A second run resumes."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.errors import SocialcoreError
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.sheets import draw_sheet
from socialcore.files import atomic, digest, file_digest, read_json, write_json
from socialcore.progress import say, track
from socialcore.scoring.scorer import Scorer
from socialcore.scoring.sources import load_model, model_file
from socialcore.stimuli.editing.edit import SAME_PERSON, UneditableError, find_editor
from socialcore.stimuli.editing.editor import Editor, read_editor
from socialcore.stimuli.editing.series import Request, columns, make_request, write_series
from socialcore.stimuli.pictures import (
    AnyPath,
    as_paths,
    check_new,
    list_photos,
    photo_tile,
    relative_names,
)
from socialcore.streams import batched
from socialcore.tables import to_csv

# The sheet is a PDF so that whatever reads the folder's images finds stimuli alone.
MANIFEST, SHEET = "manifest.csv", "sheet.pdf"
_RECORDS = ".socialcore-edit"
_WRITTEN = f"{_RECORDS}/written"  # the checksums of each manifest and sheet
_UNFINISHED = "unfinished"  # in place of the checksum of a file that is being made
_TILE, _SHEET_FILES = 320, 1000


def edit_photos(
    photos: AnyPath | Iterable[AnyPath],
    trait: str,
    output: AnyPath,
    *,
    by: float | Sequence[float] = (),
    steps: int | None = None,
    hold: str | Sequence[str] = (),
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
    trait : str
        The trait to change.
    output : path
        The folder for the PNG files, `manifest.csv` and `sheet.pdf`.
    by : float or sequence of float, default 1
        The changes to make, in standard deviations of the trait, from -3 to 3.
    steps : int, optional
        Make this many even steps over the range that each face allows, within ±`by` if given.
    hold : str or sequence of str
        Traits whose scores stay as they are.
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
        `identity_distance`, then its scores. A photo that cannot be edited has one row.

    Examples
    --------
    >>> table = socialcore.edit_photos("photos", "dominant", "stimuli", steps=5, hold="age")
    """
    scorer = load_model(file := model_file(model, [trait]), device)
    directions = read_editor(Path(editor)) if editor else find_editor(file, scorer.model.study)
    held = [hold] if isinstance(hold, str) else hold
    options = {"size": size, "shape_only": shape_only, "max_distance": max_distance}
    request = make_request(scorer, directions, trait, np.ravel(by).tolist(), steps, held, **options)
    return write_batch(as_paths(photos), Path(output), request, scorer, directions, file)


def write_batch(
    given: Sequence[Path],
    folder: Path,
    request: Request,
    scorer: Scorer,
    editor: Editor,
    model: Path,
) -> pd.DataFrame:
    """Edit the photos that are not yet done, and return their rows of the manifest."""
    records = {r["name"]: r for r in map(read_json, (folder / _RECORDS).glob("[!.]*.json"))}
    names = _output_names(given, folder, records)
    made_by = [file_digest(model), digest(editor.shapes.tolist())]
    _check_folder(folder, names, records, request, digest([asdict(request), *made_by]))
    for photo, name in names.items():
        for row in records.get(name, {}).get("rows", []):
            row["source"] = str(photo)

    def table(of: Iterable[str]) -> pd.DataFrame:
        rows = [row for name in of for row in records[name]["rows"]]
        rows = [row | {"file": str(folder / row["file"])} if "file" in row else row for row in rows]
        return pd.DataFrame(rows, columns=["source", "status", *columns(scorer)]).round(4)

    todo = {p: name for p, name in names.items() if not _is_done(records.get(name), p, folder)}
    if len(todo) < len(names):
        say(f"{len(names) - len(todo)} of {len(names)} photos are already done.")
    for photo, name in track(todo.items(), "Editing", len(todo)):
        records[name] = _edit(photo, folder, name, request, scorer, editor)
        _write_manifest(folder, table(sorted(records)))
    _write_manifest(folder, whole := table(sorted(records)))
    _write_sheet(folder, whole[whole["status"] == "ok"], len(request.files(Path("any.png"))))
    return table(sorted(names.values()))


def _output_names(given: Sequence[Path], folder: Path, records: dict[str, Any]) -> dict[Path, str]:
    """Name each photo's output within the folder, without the step. An earlier name is kept."""
    if folder.is_file() or folder.suffix.lower() in (".png", ".jpg", ".jpeg"):
        raise SocialcoreError(f"For several photos --output is a folder, which {folder} is not.")
    for path in given:
        if path.resolve().is_relative_to(folder.resolve()):
            raise SocialcoreError(f"{folder} holds photos to be edited. Choose another --output.")
    found = list_photos(given)
    photos = {p.resolve(): p for p in found if not p.resolve().is_relative_to(folder.resolve())}
    if not photos:
        raise SocialcoreError(f"There are no images in {', '.join(map(str, given))}.")
    whole = relative_names(photos.values())
    short = {photo: Path(name).with_suffix("").as_posix() for photo, name in whole.items()}
    uses = Counter(name.casefold() for name in short.values())
    names = {p: f"{whole[p] if uses[n.casefold()] > 1 else n}.png" for p, n in short.items()}
    by_path = {Path(record["path"]): name for name, record in records.items()}
    moved = {name: records[name]["content"] for path, name in by_path.items() if not path.exists()}
    for path, photo in photos.items():
        if path in by_path:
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
        for file in request.files(folder / name):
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


def _edit(
    photo: Path, folder: Path, name: str, request: Request, scorer: Scorer, editor: Editor
) -> dict[str, Any]:
    files = {file.relative_to(folder).as_posix(): file for file in request.files(folder / name)}
    record: dict[str, Any] = {"name": name, "path": str(photo.resolve())}
    record["content"] = _checksum(photo)
    place = folder / _RECORDS / f"{digest(name)}.json"
    write_json(place, record | {"files": dict.fromkeys(files, _UNFINISHED), "rows": []})
    try:
        made = write_series(photo, folder / name, request, scorer, editor)
        rows = [
            dict(zip(columns(scorer), row, strict=True)) | {"file": file, "status": "ok"}
            for file, row in zip(files, made, strict=True)
        ]
    except (UnusableImageError, UneditableError) as error:
        status = str(error).removeprefix(f"{photo}: ").removesuffix(".")
        say(f"{photo}: {status}.")
        for file in files.values():  # part of a series, or one made of what the photo once held
            file.unlink(missing_ok=True)
        files, rows = {}, [{"status": status, "trait": request.traits[0]}]
    rows = [row | {"source": str(photo)} for row in rows]
    record |= {"files": {key: _checksum(file) for key, file in files.items()}, "rows": rows}
    write_json(place, record)
    return record


def _write_sheet(folder: Path, table: pd.DataFrame, steps: int) -> None:
    """Draw the first edits on the pages of a PDF, with a row for each photo."""
    across, pages = steps if 1 < steps < 12 else 5, []
    rows = [row for row in table[:_SHEET_FILES].itertuples() if Path(row.file).is_file()]
    for page in batched(track(rows, "Drawing the sheet"), 5 * across):
        tiles = [photo_tile(row.file, _TILE) for row in page]
        labels = [f"{Path(row.file).name}\n{row.achieved:+.2f} SD" for row in page]
        title = f"Edited faces, and the predicted change in raters' impression of {page[0].trait}."
        pages.append(draw_sheet(tiles, labels, title, across))
    if pages:
        with _own_file(folder, SHEET) as scratch:
            pages[0].save(scratch, save_all=True, append_images=pages[1:], quality=90)
        say(f"{folder / SHEET} shows {len(rows)} of the {len(table)} files in {MANIFEST}.")
