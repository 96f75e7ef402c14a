"""The data of `socialcore task`: its photos' codes, and the runs that count."""

import re
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import TableSettings
from socialcore.common.tables import unquote
from socialcore.ratings.files import read_table
from socialcore.ratings.table import ROW, Table

_KEY_FILE = "socialcore-key-*.csv"
_FORMAT = "2"


def name_faces(table: Table, files: dict[str, Table]) -> None:
    """Put faces in place of their codes, by the keys among the files, near them or at home."""
    if any(set(table.distinct(title)) != {_FORMAT} for title in table.find("socialcore_task")):
        raise SocialcoreError(
            f"{table.source} is from a later `socialcore task`, or joins files whose columns "
            "differ. Upgrade socialcore, or split the file where its header changes."
        )
    titles = table.named("face", "left", "right", "chosen")
    codes = set(filter(re.compile(r"photo-[0-9a-f]{12}").fullmatch, table.cells[titles].stack()))
    folders = [
        *Path(table.source).absolute().parents,
        Path.cwd(),
        Path.home() / ".socialcore/task-keys",
    ]
    keys = [key for name, key in files.items() if Path(name).match(_KEY_FILE)]
    keys += [
        read_table(file, TableSettings()) for f in folders if codes for file in f.glob(_KEY_FILE)
    ]
    faces = {
        code: unquote(face)
        for key in keys
        for code, face, _ in key.cells.to_numpy()
        if code in codes
    }
    if unknown := codes - faces.keys():
        raise SocialcoreError(
            f"{len(unknown):,} of the photos in {table.source} are named by codes, and their key "
            "is missing. `socialcore task` wrote it beside the task's folder, as "
            "socialcore-key-….csv: put that file with the data. If it is lost, run `socialcore "
            "task` on the same photos again, which writes the same key."
        )
    if len(set(faces.values())) < len(faces):
        raise SocialcoreError(
            f"{table.source} holds tasks whose photos differ but share names. Put each task's "
            "files in their own folder, and read them separately."
        )
    table.cells[titles] = table.cells[titles].map(lambda code: faces.get(code, code))


def adapt(table: Table) -> None:
    """Keep each run once, and name the columns."""
    tasks = table.distinct("task")
    if {"rating", "choice"} <= set(tasks):
        raise SocialcoreError(
            f"{table.source} holds ratings and choices. Put each kind in its own folder, and read "
            "them separately."
        )
    has_runs = "submission" in table.cells
    # Two files of one run can differ in the questions about the rater, which come last.
    compared = table.cells.loc[:, : "time_elapsed" if has_runs else ROW].drop(
        columns=ROW, errors="ignore"
    )
    table.drop(compared.duplicated(), "a submission was saved twice")
    if has_runs:
        _keep_fullest_runs(table)
    if "choice" in tasks:
        columns = {side: side for side in ("left", "right", "chosen", "rater")}
        table.fill(layout="choices", select={"task": "choice"}, columns=columns)
    table.fill(layout="trials", select={"task": "rating"})
    columns = {"trait": "trait", "rating": "response", "repeat": "repeat", "rater": "participant"}
    table.fill(columns=columns | {"face": None if "choice" in tasks else "face"})
    if "attention_check" in tasks and not table.given.keep_inattentive:
        table.fill(screening={"attention": {"attention_check": "expected"}})


def _keep_fullest_runs(table: Table) -> None:
    """Keep each rater's fullest run on each trait. Of equally full ones, that is the first."""
    rows = table.cells
    runs = rows["submission"]
    block = [rows.columns[1], "trait"]
    order = rows.assign(size=-rows.groupby([*block, runs])["task"].transform("size"))
    best = (
        order.sort_values(["size", "started", "submission"])
        .groupby(block)["submission"]
        .transform("first")
    )
    is_check = rows["task"] == "attention_check"
    is_best = (best.sort_index() == runs) & ~is_check
    table.drop(~(is_best | (is_check & runs.isin(runs[is_best]))), "the rater did the task twice")
    table.drop(table["task"] == "photo_failed", "the photo would not load")
