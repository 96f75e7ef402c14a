"""From a file on disk to a `Table`: delimited text, JSON, workbooks, zips and folders of them."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import is_clutter, list_files
from socialcore.common.messages import listed
from socialcore.common.progress import track
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import limits, names, vocabulary, workbooks
from socialcore.ratings.doubt import Doubt
from socialcore.ratings.rows import HEAD_ROWS, Empty, Row, from_rows
from socialcore.ratings.table import Table

_USUAL = (".csv", ".tsv", ".txt", ".json", ".xlsx", ".xlsm")
"""What is looked for first in a folder or zip, where the other kinds are mostly by-products."""
_OTHER = (".xls", ".xlsb", ".ods", ".sav", ".zsav", ".dta", ".rds", ".rda", ".rdata")
_BESIDE_DATA = ("readme", "licen", "metadata.json", "dataset_description.json")


def read_tables(path: Path, settings: TableSettings) -> dict[str, Table]:
    """Return the table in a file, or those in a folder or zip by their names inside it."""
    if not path.exists():
        raise SocialcoreError(f"{path} does not exist (looked from {Path.cwd()}).")
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in list_files(path)}
        size = sum(files[name].stat().st_size for name in _tables_among(list(files)))
        limits.refuse_above(limits.MAX_BYTES, size, "bytes", path)
        return _read_each(path, list(files), lambda name: files[name].open("rb"), settings)
    limits.refuse_above(limits.MAX_BYTES, path.stat().st_size, "bytes", path)
    with path.open("rb") as stream:
        if path.suffix.lower() not in (".zip", ".jrzip"):
            return {path.name: _read_stream(stream, str(path), settings)}
        with _open_zip(stream, str(path)) as archive:
            return _read_each(path, sorted(archive.namelist()), archive.open, settings)


def read_table(path: Path, settings: TableSettings) -> Table:
    """Return the table of a file that must hold exactly one."""
    first, *others = read_tables(path, settings).values()
    if others:
        raise SocialcoreError(f"{path} holds several tables. Name one file.")
    return first


def _read_each(
    path: Path, files: list[str], opener: Callable[[str], IO[bytes]], settings: TableSettings
) -> dict[str, Table]:
    if chosen := [name for name in files if settings.sheet in (name, PurePosixPath(name).name)]:
        files, settings = chosen, settings.model_copy(update={"sheet": None})
    files, tables = _tables_among(files), {}
    if settings.sheet and all(name.lower().endswith(_USUAL[:4]) for name in files):
        raise SocialcoreError(f"{path} has no '{settings.sheet}', but {listed(files)}.")
    for name in track(files, "Reading files"):
        with opener(name) as stream:
            try:
                tables[name] = _read_stream(stream, f"{path}/{name}", settings)
            except Empty:
                continue
    if not tables:
        raise SocialcoreError(f"{path} holds no table with rows ({', '.join(_USUAL)}).")
    if empty := [name for name in files if name not in tables]:
        first = next(iter(tables))
        tables[first] = tables[first].noting(f"Files without rows: {listed(empty)}.")
    return tables


def _tables_among(files: list[str]) -> list[str]:
    files = [
        name
        for name in files
        if not any(map(is_clutter, name.split("/")))
        and not PurePosixPath(name.lower()).name.startswith(_BESIDE_DATA)
    ]
    usual = [name for name in files if name.lower().endswith(_USUAL)]
    return usual or [name for name in files if name.lower().endswith(_OTHER)]


@contextmanager
def _open_zip(stream: IO[bytes], source: str) -> Iterator[zipfile.ZipFile]:
    """zipfile never yields more than the sizes that an archive declares, so those are checked."""
    try:
        with zipfile.ZipFile(stream) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.refuse_above(limits.MAX_BYTES, size, "bytes once unpacked", source)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SocialcoreError(
            f"{source} cannot be unpacked ({error}). It may be cut short, locked with a password, "
            "or another kind of file under this name: save or download it again."
        ) from error


def _read_stream(stream: IO[bytes], source: str, settings: TableSettings) -> Table:
    suffix = PurePosixPath(source).suffix.lower()
    if suffix in (".numbers", ".mat", ".parquet", ".psydat", ".pkl", ".pdf", ".docx"):
        raise SocialcoreError(f"{source}: {suffix} files are not read. Save it as xlsx or CSV.")
    if suffix in _USUAL[4:] + _OTHER:
        is_zip = suffix in (".xlsx", ".xlsm", ".xlsb", ".ods")
        with _open_zip(stream, source) if is_zip else nullcontext():
            stream.seek(0)
            return workbooks.read_sheet(stream, source, settings)
    encoding, count = settings.encoding or json.detect_encoding(stream.read(4)), -HEAD_ROWS
    while block := stream.read(1 << 22):  # counting lines takes a moment, and parsing a minute
        count += block.count(b"\n")
        limits.refuse_above(limits.MAX_RATINGS, count, "rows", source)
    stream.seek(0)
    try:
        with io.TextIOWrapper(stream, encoding=encoding, newline="") as text:
            is_json = re.match(r'\ufeff?\s*(\[\s*)?\{\s*"', text.read(100)) or suffix == ".json"
            text.seek(0)
            if is_json:
                return from_rows(source, _json_rows(text, source), TableSettings(header_rows=1))
            lines = track(_lines(text, source), "Reading rows")
            head = list(islice(lines, HEAD_ROWS))
            separator = settings.separator or _separator(head)
            rows = _parse(chain(head, lines), separator, source)
            return from_rows(source, rows, settings, separator.strip(" "))
    except (UnicodeError, LookupError) as error:
        raise Doubt(
            f"{source} cannot be read as {encoding.removesuffix('-sig')} text. Save it as "
            "'CSV UTF-8', or set `encoding` (cp1252 for Excel on Windows).",
            [] if settings.encoding else [{"encoding": "cp1252"}],
        ) from error


def _json_rows(text: IO[str], source: str) -> Iterator[Row]:
    """Yield a header, then a row a trial. JATOS writes each result's list after the one before."""
    content = text.read(limits.MAX_JSON + 1).lstrip("\ufeff")
    limits.refuse_above(limits.MAX_JSON, len(content), "characters of JSON", source)
    trials, end, result = [], 0, 0
    while start := re.compile(r"\S").search(content, end):
        try:
            found, end = json.JSONDecoder().raw_decode(content, start.start())
        except (ValueError, RecursionError) as error:
            raise SocialcoreError(f"{source} is not valid JSON ({error}). Cut short?") from error
        found = found.get("trials", found) if isinstance(found, dict) else found
        result += isinstance(found, list)
        for trial in found if isinstance(found, list) else [found]:
            if not isinstance(trial, dict):
                raise SocialcoreError(f"{source} is no list of trials. Move it, or save it as CSV.")
            trials.append(trial | {"(result)": result} if result > 1 else trial)
    yield (header := list(dict.fromkeys(chain.from_iterable(trials))))
    yield from ([as_text(trial.get(name)) for name in header] for trial in trials)


def as_text(value: object) -> str:
    """Return a JSON value as a CSV would hold it."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _lines(text: IO[str], source: str) -> Iterator[str]:
    while line := text.readline(limits.MAX_LINE + 1):
        if len(line) > limits.MAX_LINE:
            limits.refuse_above(limits.MAX_LINE, len(line), "characters a line", source)
        if "\0" in line:
            raise UnicodeError
        yield line


def _parse(lines: Iterator[str], separator: str, source: str) -> Iterator[Row]:
    if separator == " ":  # lists of labels leave the spaces in an image's name unquoted
        lines = (
            re.sub(r'^([^"]* [^"]*\.[a-zA-Z]{3,4})(?= +\S+$)', r'"\1"', x.strip()) for x in lines
        )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise SocialcoreError(
            f"{source}, line {reader.line_num}: {error}. Look for a stray quote on or above it."
        ) from error


def _separator(head: list[str]) -> str:
    """Return the one that sets known headers apart, or else the first that splits most rows.

    csv.Sniffer takes a decimal comma for the separator, and fails under title rows.
    """
    csv.field_size_limit(limits.MAX_LINE)
    split = {d: [row for row in csv.reader(head, delimiter=d) if len(row) > 1] for d in "\t;|,"}
    most = max(map(len, split.values()))
    if most < 2 and 2 * most < sum(bool(line.strip()) for line in head):
        return " "
    cells = {d: set(chain(*rows)) for d, rows in split.items() if 2 * len(rows) >= most}
    return max(cells, key=lambda d: not vocabulary.KNOWN.isdisjoint(map(names.squash, cells[d])))
