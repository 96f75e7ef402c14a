"""What the workflow learns from a checked study: its traits' file names and its shards."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.files import digest, file_digest, slugs
from socialcore.common.progress import track
from socialcore.faces.tem_files import read_template
from socialcore.studies.info import StudyInfo


def cache_key(row: dict[str, str]) -> str:
    """What names an image in the caches: its content, with its template's if it has one."""
    return row.get("key") or row["sha256"]


def make_plan(study: StudyInfo, matches: pd.DataFrame, shard_size: int) -> dict[str, Any]:
    """An image's shard follows from its content, so a new image disturbs one shard alone."""
    rows = matches.fillna("").to_dict("records")
    by_content = {}
    for row in track(rows, "Reading images"):
        if row["status"] == "ok":
            try:
                row["sha256"] = file_digest(Path(study.images, row["file"]))
                if template := study.templates.get(row["file"]):  # other points, another face
                    row["key"] = digest([row["sha256"], read_template(Path(template)).tolist()])
                by_content[cache_key(row)] = row["file"]
            except OSError as error:
                row["status"] = f"cannot be read ({error.strerror})"
    count = math.ceil(len(by_content) / shard_size)
    shards: dict[str, dict[str, str]] = defaultdict(dict)
    for sha256, file in sorted(by_content.items()):
        shards[str(int(sha256[:8], 16) % count)][sha256] = file
    return {
        "folder": study.images,
        "templates": study.templates,
        "traits": slugs(study.traits),
        "digests": {"all": digest(rows)} | {k: digest(list(shard)) for k, shard in shards.items()},
        "shards": shards,
        "rows": rows,
    }
