"""Scoring a folder of any size, in shards that outlast a kill and a change to the folder.

A shard is named by all that sets its scores, and holds each photo's rows with the photo's stamp.
A new plan keeps the finished shards, and deals only the photos that they lack into new ones.
"""

import csv
import io
import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from socialcore.api.models import model_file
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, digest, file_digest, read_json, stamp_of, write_json
from socialcore.common.messages import log
from socialcore.common.progress import batched, track
from socialcore.common.settings import CorpusSettings
from socialcore.common.tables import to_csv
from socialcore.faces.find import each_photo
from socialcore.features.resolve import prefetch_weights
from socialcore.models.derived import choose_traits
from socialcore.models.file import read_model, write_model
from socialcore.models.wording import model_notice
from socialcore.scoring.scorer import DETAILS, Scorer
from socialcore.studies.caches import faces_key
from socialcore.studies.layout import CorpusLayout


def plan_shards(corpus: CorpusLayout, settings: CorpusSettings, size: int, method: object) -> None:
    """Deal unscored photos into shards, and fetch weights. A new `method` rescores them all."""
    folder = Path(settings.images).expanduser()
    if not folder.is_dir():
        raise SocialcoreError(f"`score` names {folder}, which is not a folder.")
    stamps = {str(photo): stamp_of(Path(str(photo))) for photo in each_photo(folder)}
    if not stamps:
        raise SocialcoreError(f"`score` names {folder}, which holds no image.")
    if odd := [photo for photo in stamps if photo != photo.encode(errors="replace").decode()]:
        raise SocialcoreError(f"Rename {odd[0]!a}, and any other photo whose name is not UTF-8.")
    model = read_model(file := model_file(settings.model, settings.traits))
    model = choose_traits(model, settings.traits) if settings.traits else model
    for block in model.blocks:
        prefetch_weights(block.recipe)
    options = settings.model_dump(include={"all_faces", "intervals", "percentiles"})
    key = digest([file_digest(file), settings.traits, options, faces_key(), method])

    waiting = {photo: [place, photo, stamps[photo]] for place, photo in enumerate(stamps)}
    shards = {}
    for done in sorted(corpus.scored("*").parent.glob("[!.]*.json")):
        had = read_json(done)["stamps"] if done.stem.startswith(key) else {}
        if kept := [waiting.pop(p) for p in had if p in waiting and had[p] == stamps[p]]:
            shards[done.stem] = kept
        else:
            done.unlink()
    shards |= {f"{key}-{digest(new)}": list(new) for new in batched(waiting.values(), size)}
    for name, photos in shards.items():
        write_json(corpus.photos(name), photos)
    write_json(corpus.shards, list(shards))
    write_json(corpus.options, options)
    write_model(corpus.model, model)  # the same for every shard, whatever is fitted meanwhile
    log.warning(f"{folder}: {len(stamps):,} photos, of which {len(waiting):,} are to be scored.")


def score_shard(corpus: CorpusLayout, shard: str, device: str) -> None:
    stamps = {photo: stamp for _, photo, stamp in read_json(corpus.photos(shard))}
    scorer = Scorer(read_model(corpus.model), device)
    table = scorer.score(track(stamps, "Scoring"), details=True, **read_json(corpus.options))
    columns, *cells = csv.reader(io.StringIO(to_csv(table.round(4))))
    rows: dict[str, list[list[str]]] = {photo: [] for photo in stamps}
    for photo, row in zip(table["file"], cells, strict=True):
        rows[photo].append(row)
    write_json(corpus.scored(shard), {"stamps": stamps, "columns": columns, "rows": rows})


def gather_shards(corpus: CorpusLayout, settings: CorpusSettings, table: Path) -> None:
    """Write what `socialcore score` would print. The rows are sorted on disk, not in memory."""
    end = None if settings.details or settings.all_faces else -len(DETAILS)
    statuses, flagged = Counter[str](), 0
    with closing(sqlite3.connect("")) as spool, atomic(table) as scratch:
        spool.execute("CREATE TABLE photos (place INTEGER PRIMARY KEY, rows TEXT)")
        for shard in track(read_json(corpus.shards), "Gathering"):
            scored, photos = read_json(corpus.scored(shard)), read_json(corpus.photos(shard))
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
    model = read_model(corpus.model)
    log.warning(f"Model: the fit {model.fit}, from {model.study['title']}.")
    log.warning(model_notice(model).replace("\n\n", "\n"))
    log.warning(f"{table}: {', '.join(f'{n:,} {status}' for status, n in statuses.most_common())}.")
    if flagged:
        log.warning(
            f"Warning: {flagged:,} photos are unlike the training faces, so their scores are less "
            "sure. `details: true` shows which, under `flags`, without scoring them again."
        )
