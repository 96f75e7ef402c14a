"""Scoring a folder of any size, in shards that outlast a kill and a change to the folder.

A shard is named by all that sets its scores, and holds each photo's rows with the photo's stamp.
A new plan keeps the finished shards, and deals only the photos that they lack into new ones.
"""

import csv
import io
import json
import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, digest, read_cached, read_json, stamp_of, write_json
from socialcore.common.messages import log, warn
from socialcore.common.progress import batched, track
from socialcore.common.settings import CorpusSettings
from socialcore.common.tables import to_csv
from socialcore.faces.find import each_photo
from socialcore.faces.store import faces_key
from socialcore.models.model import FittedModel
from socialcore.models.wording import model_notice
from socialcore.scoring.scorer import DETAILS, Scorer


def plan_shards(
    settings: CorpusSettings, size: int, method: object, scored: Path, plan: Path
) -> None:
    """Write a file to `plan` for each shard: those in `scored` that still hold, and new ones.

    A finished shard that no longer holds is deleted. A new `method` rescores every photo.
    """
    folder = Path(settings.images).expanduser()
    stamps = _stamps(folder)
    options = settings.model_dump(include={"all_faces", "intervals", "percentiles"})
    key = digest([options, faces_key(), method])
    waiting = {photo: [place, photo, stamps[photo]] for place, photo in enumerate(stamps)}
    shards = {}
    for done in sorted(scored.glob("[!.]*.json")):
        stored = done.stem.startswith(key) and read_cached(done)
        had = json.loads(stored)["stamps"] if stored else {}
        if kept := [waiting.pop(p) for p in had if p in waiting and had[p] == stamps[p]]:
            shards[done.stem] = kept
        else:
            done.unlink()
    shards |= {f"{key}-{digest(new)}": new for new in batched(waiting.values(), size)}
    for name, photos in shards.items():
        write_json(plan / f"{name}.json", {"photos": photos, "options": options})
    log.info(f"{folder}: {len(stamps):,} photos, of which {len(waiting):,} are to be scored.")


def _stamps(folder: Path) -> dict[str, str]:
    """Return the stamp of each photo in the folder, by its path."""
    if not folder.is_dir():
        raise SocialcoreError(f"`score` names {folder}, which is not a folder.")
    stamps = {str(photo): stamp_of(Path(str(photo))) for photo in each_photo(folder)}
    if not stamps:
        raise SocialcoreError(f"`score` names {folder}, which holds no image.")
    if odd := [photo for photo in stamps if photo != photo.encode(errors="replace").decode()]:
        raise SocialcoreError(f"Rename {odd[0]!a}, and any other photo whose name is not UTF-8.")
    return stamps


def score_shard(scorer: Scorer, shard: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stamps and the rows of CSV of a planned shard's photos."""
    stamps = {photo: stamp for _, photo, stamp in shard["photos"]}
    table = scorer.score(list(stamps), details=True, **shard["options"])
    columns, *cells = csv.reader(io.StringIO(to_csv(table.round(4))))
    rows: dict[str, list[list[str]]] = {photo: [] for photo in stamps}
    for photo, row in zip(table["file"], cells, strict=True):
        rows[photo].append(row)
    return {"stamps": stamps, "columns": columns, "rows": rows}


def gather_shards(
    shards: Mapping[Path, Path], model: FittedModel, settings: CorpusSettings, table: Path
) -> None:
    """Write what `socialcore score` would print, from each planned shard's file of scores.

    The rows are sorted on disk, not in memory.
    """
    end = None if settings.details or settings.all_faces else -len(DETAILS)
    statuses = Counter[str]()
    flagged = 0
    with closing(sqlite3.connect("")) as spool, atomic(table) as scratch:
        spool.execute("CREATE TABLE photos (place INTEGER PRIMARY KEY, rows TEXT)")
        for planned, done in track(shards.items(), "Gathering"):
            photos = read_json(planned)["photos"]
            scored = json.loads(read_cached(done))
            current = ((place, json.dumps(scored["rows"][photo])) for place, photo, _ in photos)
            spool.executemany("INSERT INTO photos VALUES (?, ?)", current)
        with scratch.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(scored["columns"][:end])
            for (text,) in spool.execute("SELECT rows FROM photos ORDER BY place"):
                rows = json.loads(text)
                writer.writerows(row[:end] for row in rows)
                statuses[rows[0][scored["columns"].index("status")]] += 1
                flagged += any(row[-len(DETAILS)] for row in rows)
    log.info(f"Model: the fit {model.fit}, from {model.study['title']}.")
    log.info(model_notice(model).replace("\n\n", "\n"))
    log.info(f"{table}: {', '.join(f'{n:,} {status}' for status, n in statuses.most_common())}.")
    if flagged:
        warn(
            f"{flagged:,} photos are unlike the training faces, so their scores are less "
            "sure. `details: true` shows which, under `flags`, without scoring them again."
        )
