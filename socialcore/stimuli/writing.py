"""The one writer of stimuli, their manifest and methods. It resumes, and spares others' files.

Beside the manifest lies a hidden journal. It gets a line of JSON before each file is written, with
the file's name and checksum, and for a picture also its photos, its settings and its row. So
whenever a run is killed, each file is either absent or known, and one that differs is the user's.
"""

import itertools
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError, full_disk_explained
from socialcore.common.files import checksum, digest
from socialcore.common.messages import count, listed, log
from socialcore.common.progress import in_threads, track
from socialcore.common.tables import to_csv
from socialcore.common.version import __version__
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.saving import write_file
from socialcore.stimuli.naming import folded, methods_beside, name_photos
from socialcore.stimuli.pictures import check_new

COLUMNS = ["source", "status", "file"]

Row = dict[str, Any]
Jobs = Mapping[str, Sequence[Path]]
"""Each name in the output folder, with the photo, or the two, that its pictures are made of."""


class Made(NamedTuple):
    """A picture that is ready to be written, and its row but for the photos and the file."""

    file: Path
    data: bytes
    row: Row


@dataclass
class Writer:
    """A set of pictures. Each file is called: a photo's name, a step, a variant, the suffix."""

    manifest: Path
    columns: Sequence[str]
    """Without `status` among them, a photo that cannot be used is an error."""
    settings: object
    """All that decides the pictures but their photos. A set has only one."""
    steps: Mapping[str, Any]
    """Each step as it stands in a name, with its level."""
    templates: Mapping[Path, Path] = field(default_factory=dict)
    variants: Sequence[str] = ("",)
    suffix: str = ".png"

    def __post_init__(self) -> None:
        self.folder = self.manifest.parent
        self.journal = self.folder / f".{self.manifest.stem}.socialcore"
        self.settings = digest([__version__, self.settings, self.steps])
        self._endings = [step + v + self.suffix for step in self.steps for v in self.variants]
        self._basis: Row = {}
        self._written = set()
        self._entries: dict[str, Row] = {}
        """By name and step, in the manifest's order. That of a picture yet to be made is empty."""
        for line in self.journal.read_bytes().splitlines() if self.journal.exists() else []:
            with suppress(ValueError):
                entry = json.loads(line)
                self._written.add((entry["file"], entry["checksum"]))
                if "slot" in entry and (self.folder / entry["file"]).exists():
                    self._entries[entry["slot"]] = entry

    def free_name(self, wanted: str, photos: Sequence[Path]) -> str:
        """Return the name that these photos have here, or else the first that no others have."""
        paths = [str(photo.resolve()) for photo in photos]
        content = content_of(photos, self.templates)
        others = (
            e for e in self._entries.values() if e["paths"] != paths and e["content"] != content
        )
        taken = {folded(entry["name"]) for entry in others}
        names = itertools.chain([wanted], (f"{wanted}-{n}" for n in itertools.count(2)))
        return next(name for name in names if folded(name) not in taken)

    def jobs(self, photos: Sequence[Path]) -> Jobs:
        """Return the photos by name. One that was here before keeps its name, even if moved."""
        known = {entry["name"]: entry for entry in self._entries.values()}
        names = {entry["paths"][0]: name for name, entry in known.items()}
        moved = {
            name: known[name]["content"] for at, name in names.items() if not Path(at).exists()
        }
        earlier = {}
        for photo in photos:
            content = moved and content_of([photo], self.templates)
            same = (name for name in moved if moved[name] == content)
            if name := names.get(str(photo.resolve())) or next(same, None):
                earlier[photo] = name
                moved.pop(name, None)
        named = name_photos(photos, self._endings, earlier)
        return {named[photo]: [photo] for photo in photos}

    def settle(self, from_all_photos: Callable[[], Row]) -> Row:
        """Return what each picture takes from the whole set, such as its zoom.

        A folder keeps that of its first pictures, so that another photo changes none of them.
        """
        first = next(iter(self._entries.values()), {})
        if first.get("settings") == self.settings:
            self._basis = first["basis"]
            log.info(f"Further pictures get the {listed(self._basis)} of those in {self.folder}.")
        else:
            self._basis = from_all_photos()
        return self._basis

    def write(
        self,
        jobs: Jobs,
        make: Callable[..., Iterable[Made]],
        how: Callable[[pd.DataFrame], str],
        together: bool = False,
    ) -> pd.DataFrame:
        """Make the pictures that are missing or out of date, and return these jobs' rows.

        `make(todo, *photos)` yields a picture for each file and level of `todo`. `how` words the
        methods, from the whole rows of all the set's pictures. With `together`, threads begin a
        few jobs at once.
        """
        origins = {
            name: {
                "name": name,
                "given": dict(zip(["source", "target"], map(str, photos), strict=False)),
                "paths": [str(photo.resolve()) for photo in photos],
                "content": content_of(photos, self.templates),
                "settings": self.settings,
                "basis": self._basis,
            }
            for name, photos in jobs.items()
        }
        self._check_set(origins)
        todos = {name: todo for name in jobs if (todo := self._missing(origins[name]))}
        if done := len(jobs) - len(todos):
            log.info(f"{done} of {len(jobs)} photos are already done.")
        making: Iterable[Iterable[Made]] = (make(todos[name], *jobs[name]) for name in todos)
        making = in_threads(_begun, making) if together else making
        for name, pictures in zip(track(todos, "Making pictures"), making, strict=True):
            self._make(origins[name], todos[name], pictures)
            self.put(self.manifest, to_csv(self.table()).encode())
        self.put(self.manifest, to_csv(self.table()).encode())
        log.info(f"{self.manifest} lists what was made.")
        self._write_methods(how)
        return self.table(jobs)

    def table(self, names: Collection[str] = ()) -> pd.DataFrame:
        """Return the manifest: of these jobs, or else of all that the folder holds."""
        rows = [
            entry["row"] | entry["given"] | {"file": str(self.folder / entry["file"])}
            if "file" in entry
            else entry["row"]
            for entry in self._entries.values()
            if entry and (not names or entry["name"] in names)
        ]
        return pd.DataFrame(rows, columns=self.columns).round(4)

    def check(self, file: Path) -> None:
        """Refuse a file that exists, unless it is just as this set left it."""
        if file.is_symlink() or (self._name(file), checksum(file)) not in self._written:
            check_new([file])

    @full_disk_explained()
    def put(self, file: Path, data: bytes, **more: object) -> Row:
        """Write a file of this set, and return its entry in the journal."""
        self.check(file)
        noted = more | {"file": self._name(file), "checksum": sha256(data).hexdigest()}
        line = json.dumps(noted, default=np.generic.item)
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.journal.open("a") as journal:
            journal.write("\n" + line)  # a line that was cut off does not spoil the next
        self._written.add((noted["file"], noted["checksum"]))
        write_file(file, data)
        return dict(json.loads(line))

    def _write_methods(self, how: Callable[[pd.DataFrame], str]) -> None:
        entries = list(filter(None, self._entries.values()))
        if made := [entry for entry in entries if "file" in entry]:
            photos = {path for entry in made for path in entry["paths"]}
            has_templates = any(len(entry["content"]) > len(entry["paths"]) for entry in made)
            text = how(pd.DataFrame([entry["row"] for entry in made]))
            text = paragraph(len(made), len(photos), len(entries) - len(made), has_templates, text)
            self.put(file := methods_beside(self.manifest), text.encode())
            log.info(f"{file} says how it was made, in a paragraph for your paper.")

    def _check_set(self, origins: Mapping[str, Row]) -> None:
        """Refuse to mix two sets, to give a photo's name to another, or to replace a stranger."""
        files = {name + end: origins[name] for name in origins for end in self._endings}
        owners = {folded(file): origin for file, origin in files.items()}
        for entry in self._entries.values():
            new = owners.get(folded(entry["file"]))
            if entry["settings"] != self.settings:
                raise SocialcoreError(
                    f"{self.folder / entry['file']} was made with other options, or with another "
                    "model, set of photos or version. Choose another `output`."
                )
            if new and not (_same(new, entry, "paths") or _same(new, entry, "name", "content")):
                raise SocialcoreError(
                    f"{self.folder} holds edits of {entry['paths'][0]}, which those of "
                    f"{new['paths'][0]} would replace. Choose another `output`."
                )
        for file in [
            self.manifest,
            methods_beside(self.manifest),
            *map(self.folder.joinpath, files),
        ]:
            self.check(file)

    def _missing(self, origin: Row) -> dict[Path, Any]:
        """Remove a job's pictures that are out of date, and return the steps that it lacks."""
        todo = {}
        is_gone = None in origin["content"]  # and so keeps its pictures
        for step, level in self.steps.items():
            slot = origin["name"] + step + self.suffix
            entry = self._entries[slot] = self._entries.pop(slot, {})
            if entry and (is_gone or _same(entry, origin, "content")):
                entry["given"] = origin["given"]
            else:
                self._remove(slot)
                todo[self.folder / slot] = level
        return todo

    def _make(self, origin: Row, todo: Iterable[Path], pictures: Iterable[Made]) -> None:
        """Write a job's pictures, or leave none of them if its photo cannot be used."""
        try:
            for slot, (file, data, row) in zip(map(self._name, todo), pictures, strict=True):
                row |= {"status": "ok"}
                self._entries[slot] = self.put(file, data, **origin, slot=slot, row=row)
        except UnusableImageError as error:
            if "status" not in self.columns:
                raise
            for step in self.steps:
                self._remove(slot := origin["name"] + step + self.suffix)
            photo = origin["given"]["source"]
            status = str(error).removeprefix(f"{photo}: ").removesuffix(".")
            log.warning(f"{photo} is left out: {status}.")
            self._entries[slot] = origin | {"row": {"source": photo, "status": status}}

    def _remove(self, slot: str) -> None:
        if file := self._entries[slot].get("file"):
            (self.folder / file).unlink()
        self._entries[slot] = {}

    def _name(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()


def _begun(pictures: Iterable[Made]) -> Iterable[Made]:
    """Return a job's pictures, made now. If its photo cannot be used, they raise when read."""
    try:
        return list(pictures)
    except UnusableImageError as error:
        return _raising(error)


def _raising(error: Exception) -> Iterator[Made]:
    yield from ()
    raise error


def paragraph(pictures: int, photos: int, unused: int, has_templates: bool, how: str) -> str:
    """Return the methods paragraph of a set of pictures, which were made as `how` says."""
    left_out = f", and left out {unused} more that it could not use" if unused else ""
    points = "a template where a photograph had one, and otherwise from " if has_templates else ""
    return (
        f"We made {count(pictures, 'picture')} from {count(photos, 'photograph')} with "
        f"socialcore {__version__}{left_out}. Facial landmarks came from {points}dlib. {how}\n"
    )


def content_of(photos: Sequence[Path], templates: Mapping[Path, Path]) -> list[str | None]:
    """Return the checksums of the photos and of their templates."""
    return list(map(checksum, [*photos, *filter(None, map(templates.get, photos))]))


def check_any_used(table: pd.DataFrame) -> pd.DataFrame:
    """Return a manifest, or raise if none of its photos could be used."""
    if (table["status"] != "ok").all():
        raise SocialcoreError("No photo can be used ({source}: {status}).".format(**table.iloc[0]))
    return table


def _same(one: Row, other: Row, *keys: str) -> bool:
    return all(one[key] == other[key] for key in keys)
