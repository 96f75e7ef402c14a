"""The tables of a file, folder or zip as one table, with the platform that wrote it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from socialcore.config.study import TableSettings
from socialcore.ratings import jspsych, names
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.platforms import JSPSYCH, PLAIN, SURVEY, Platform, recognise
from socialcore.ratings.table import FILE, Table, stack


def one_table(
    source: str, tables: Mapping[str, Table], settings: TableSettings
) -> tuple[Table, Platform]:
    platforms = {name: recognise(table) for name, table in tables.items()}
    platform = max(platforms.values(), key=lambda found: found.is_log)
    if len(tables) == 1 and platform is not JSPSYCH:
        (table,) = tables.values()
        is_mapped = platform is PLAIN and settings.questions
        return table, SURVEY if is_mapped else platform
    others = [name for name, own in platforms.items() if not (own.is_log and own is platform)]
    if others and settings.layout != "trials":
        options: list[Keys] = [{"layout": "trials"}]
        if not platform.is_log:
            options.append({"layout": "trials", "columns": {"trait": FILE}})
        options += [{"sheet": name} for name in others if source.lower().endswith(".zip")]
        raise Doubt(
            f"{source} holds several tables, and these are not from jsPsych, PsychoPy or Gorilla: "
            f"{names.listing(others)}.",
            options,
            "Move them away, or name one file.",
        )
    table = stack(source, tables)
    if platform is PLAIN:
        has_responses = jspsych.response_columns(table, settings)
        platform = replace(JSPSYCH, name="") if has_responses else replace(PLAIN, is_log=True)
    return _with_raters(table, platform, settings), platform


def _with_raters(table: Table, platform: Platform, settings: TableSettings) -> Table:
    """Each row's rater: the id last given in its file, or else the file's name."""
    chosen = settings.columns.rater
    usual = table.named(*platform.columns.get("rater", ()), *names.RATER)
    files = pd.Series(table.origins)
    raters = pd.Series(None, index=files.index, dtype=object)
    columns = [table.column(chosen)] if chosen else usual
    for column in columns:
        ids = pd.Series(table.labels(column)).astype(object).groupby(files).ffill()
        raters = raters.where(raters.notna(), ids.groupby(files).bfill())
    starts = np.zeros(len(table), dtype=bool)  # of a further participant in one file
    for column in table.named("trial_index"):
        starts = table.passing(column, "0".__eq__) & files.duplicated().to_numpy()
    runs = pd.Series(starts).groupby(files).cumsum()
    by_file = pd.Series(table.labels(table.column(FILE))).astype(object)
    by_file = by_file.where(runs == 0, by_file + (runs + 1).map(" ({})".format).astype(object))
    return table.deriving(
        "rater", list(raters.where(raters.notna(), by_file)), columns[:1] or table.named(FILE)
    )
