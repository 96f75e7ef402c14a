"""What the workflow learns from a checked study: its traits' file names and its shards."""

import math
from collections import defaultdict
from pathlib import Path

from socialcore.config.names import slugs
from socialcore.files import digest, file_digest, read_json, write_json, write_text
from socialcore.progress import track
from socialcore.tables import read_table


def plan_study(summary: Path, matches: Path, shard_size: int, plan: Path) -> None:
    """An image's shard follows from its content, so a new image disturbs one shard alone."""
    study, rows = read_json(summary), read_table(matches).fillna("").to_dict("records")
    by_content = {}
    for row in track(rows, "Reading images"):
        if row["status"] == "ok":
            try:
                row["sha256"] = file_digest(Path(study["images"], row["file"]))
                by_content[row["sha256"]] = row["file"]
            except OSError as error:
                row["status"] = f"cannot be read ({error.strerror})"
    count = math.ceil(len(by_content) / shard_size)
    shards: dict[str, dict[str, str]] = defaultdict(dict)
    for sha256, file in sorted(by_content.items()):
        shards[str(int(sha256[:8], 16) % count)][sha256] = file
    content = {
        "folder": study["images"],
        "traits": slugs(study["traits"]),
        "digests": {"all": digest(rows)} | {k: digest(list(shard)) for k, shard in shards.items()},
        "shards": shards,
        "rows": rows,
    }
    write_json(plan, content)
    label = plan.parents[1] / "SIMULATED.txt"  # for the tables, which have no room to say it
    label.unlink(missing_ok=True)
    if study["simulated"]:
        write_text(label, "Everything in this folder comes from simulated data.\n")
