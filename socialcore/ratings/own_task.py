"""The data that `socialcore task` saves, and the keys that turn its photos' codes into faces."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import TableSettings
from socialcore.ratings.doubt import Keys
from socialcore.ratings.sheets import read_table
from socialcore.ratings.table import Table

KEY_FILE = "socialcore-key-*.csv"
_FORMAT = "2"
_FORMAT_1 = {"participant", "task", "trait", "face", "response", "repeat", "rt", "trial_type"}


def wrote(table: Table) -> bool:
    others = set(table.header) - {"expected", "trial_index", "time_elapsed"}
    is_first = others == _FORMAT_1 and "consent" in table.distinct(table.column("task"))
    return is_first or table.header[0] == "socialcore_task"


def with_faces(table: Table, files: Mapping[str, Table]) -> Table:
    """Return the table with faces for codes, by the keys among the files, near them or at home."""
    if not set(table.distinct(0)) <= {_FORMAT} and table.header[0] == "socialcore_task":
        raise SocialcoreError(f"{table.source} is from a later `socialcore task`. Upgrade.")
    codes = {text for text in table.texts if re.fullmatch(r"photo-[0-9a-f]{12}", text)}
    home = Path.home() / ".socialcore" / "task-keys"
    folders = [*Path(table.source).absolute().parents, Path.cwd(), home] if codes else []
    keys = [own for name, own in files.items() if Path(name).match(KEY_FILE)]
    keys += [read_table(file, TableSettings()) for f in folders for file in f.glob(KEY_FILE)]
    pairs = (key.row(row) for key in keys for row in range(len(key)))
    faces = {code: re.sub(r"^'(?='*[=+@-])", "", face) for code, face in pairs if code in codes}
    if unknown := codes - faces.keys():
        raise SocialcoreError(
            f"{len(unknown):,} of the photos in {table.source} are named by codes, and their key "
            "is missing. `socialcore task` wrote it beside the task's folder, as "
            "socialcore-key-….csv: put that file with the data. If it is lost, run `socialcore "
            "task` on the same photos again, which writes the same key."
        )
    if len(set(faces.values())) < len(faces):
        raise SocialcoreError(
            f"{table.source} holds tasks whose photos differ but share names. Read them apart."
        )
    return replace(table, texts=[faces.get(text, text) for text in table.texts])


def unpack(table: Table, given: TableSettings) -> Table:
    """Return each rater's first submission on each trait, once."""
    for column in table.named("rater") if "participant" in table.header[:2] else []:
        if "chosen" in table.header and table.distinct(column):
            raise SocialcoreError(f"{table.source} holds ratings and choices. Read them apart.")
    own = [c for c, name in enumerate(table.header) if name not in table.added]
    copies = pd.DataFrame(table.codes[:, own]).duplicated().to_numpy()
    table = table.without(copies, "a submission was saved twice")
    if "submission" not in table.header:
        return table
    titles = (table.header[1], "trait", "started", "submission", "task")
    rows = pd.DataFrame({i: table.cells(table.column(name)) for i, name in enumerate(titles)})
    first = rows.sort_values([2, 3]).groupby([0, 1])[3].transform("first").sort_index()
    is_check, is_first = rows[4] == "attention_check", first == rows[3]
    is_kept = is_first.where(~is_check, rows[3].isin(rows[3][is_first & ~is_check]))
    table = table.without(~is_kept.to_numpy(bool), "the rater did the task a second time")
    is_lost = table.passing(table.column("task"), "photo_failed".__eq__)
    return table.without(is_lost, "the photo would not load")


def preset(table: Table, given: TableSettings) -> Keys:
    is_choice, tasks = "chosen" in table.header, table.distinct(table.column("task"))
    columns = {"trait": "trait", "rating": "response", "repeat": "repeat"}
    columns |= {"rater": "rater"} if is_choice else {"rater": "participant", "face": "face"}
    keys: Keys = {"layout": "choices" if is_choice else "trials", "columns": columns}
    if "attention_check" in tasks and not given.keep_inattentive:
        keys["screening"] = {"attention": {"attention_check": "expected"}}
    return keys | {"select": {"task": "choice" if is_choice else "rating"}}
