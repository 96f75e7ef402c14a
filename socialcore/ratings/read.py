"""Reading a rating file: settle what each column is, obey that, and check the result."""

from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import image_names
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names
from socialcore.ratings.answers import LOOK, read_answers, relabel
from socialcore.ratings.checks import check
from socialcore.ratings.face_column import settle_faces
from socialcore.ratings.files import read_tables
from socialcore.ratings.joining import one_table
from socialcore.ratings.other_columns import settle_rater, settle_repeat, settle_trait
from socialcore.ratings.other_rows import drop_totals, skip_faceless, skip_other_trials
from socialcore.ratings.photos import ImageIndex
from socialcore.ratings.platforms import PLATFORMS
from socialcore.ratings.question import as_list
from socialcore.ratings.rating_columns import settle_ratings
from socialcore.ratings.result import Ratings, mark_repeats, summed_up
from socialcore.ratings.screening import attention_checks
from socialcore.ratings.table import PATH, ROW, Table
from socialcore.ratings.workbooks import read_frame

_STEPS = (
    settle_faces,
    settle_rater,
    settle_repeat,
    settle_trait,
    skip_other_trials,
    skip_faceless,
    Table.choose_rows,
)
__all__ = ["RatingSource", "Ratings", "read_ratings"]
RatingSource: TypeAlias = str | Path | pd.DataFrame | Ratings


def read_ratings(
    path: RatingSource,
    settings: TableSettings | None = None,
    *,
    images: str | Path | None = None,
    **keys: Any,
) -> Ratings:
    """Read ratings in any layout, from a plain table to a survey platform's export.

    Parameters
    ----------
    path : path or DataFrame
        A table, a workbook, SPSS, Stata or R data, a zip, or a folder with a file a participant.
    settings : TableSettings, optional
        The keys as one object, as the workflow holds them.
    images : path, optional
        The folder of the rated photos. Their names show which column or headers name the faces.
    **keys
        A study's keys that say how to read it, such as `trait`, `columns`, `scale` or `missing`.

    Returns
    -------
    Ratings

    Raises
    ------
    Question
        Where the file does not say enough. It lists the possible answers, with the keys for each.

    Examples
    --------
    >>> ratings = socialcore.read_ratings("export.csv", images="faces/", scale=(1, 7))
    >>> ratings.means
    """
    if settings is not None and (keys or not isinstance(settings, TableSettings)):
        raise SocialcoreError("Give either keywords or `settings`, which is a TableSettings.")
    keys = (settings or TableSettings.from_keys(keys)).model_dump(
        include=set(TableSettings.model_fields), exclude_defaults=True
    )
    if not isinstance(path, RatingSource):
        raise SocialcoreError(f"Ratings are a path or a DataFrame, not a {type(path).__name__}.")
    if isinstance(path, Ratings) and keys:
        raise SocialcoreError(
            f"These ratings are read already. Give `{min(keys)}` to the call that reads the file."
        )
    photos = ImageIndex(image_names(Path(images).expanduser())) if images else None
    ratings = path if isinstance(path, Ratings) else _read(path, TableSettings(**keys), photos)
    if photos and not photos.count(
        [max(known, key=photos.find) for known in ratings.spellings.values()]
    ):
        raise SocialcoreError(
            f"Most of the faces in {ratings.source} ({listed(ratings.spellings, 3)}) match no "
            f"photo in {images} ({listed(photos.files, 3)}). Ids are text, so 001 is not 1. Check "
            "the folder, and which column names the faces."
        )
    return ratings


def _read(
    path: str | Path | pd.DataFrame, given: TableSettings, photos: ImageIndex | None
) -> Ratings:
    if not isinstance(path, pd.DataFrame):
        table = one_table(str(path), read_tables(Path(path).expanduser(), given), given)
    elif unused := given.model_fields_set & {"sheet", "encoding", "separator"}:
        raise SocialcoreError(f"`{min(unused)}` is for a file, and not for a DataFrame.")
    else:
        table = one_table("The DataFrame", {"": read_frame(path, given)}, given)
    table.photos = photos
    PLATFORMS[table.settings.platform or "none"].adapt(table)
    _refuse_slips(table)
    table.choose_rows()
    if table.settings.platform not in ("socialcore", "us10k"):
        for step in _STEPS:
            step(table)
        if table.settings.layout != "choices":
            drop_totals(table)
        if table.settings.layout != "choices" and not given.questions:
            settle_ratings(table)
    failed = attention_checks(table)
    answers = read_answers(table)
    ids = names.face_ids(answers["face"].unique())
    answers["face"] = relabel(answers["face"], ids.get)
    mark_repeats(table, answers)
    check(table, answers)
    return summed_up(table, answers, ids, failed)


def _refuse_slips(table: Table) -> None:
    """Stop at a column to `ignore`, or a value to `select`, that the table does not have."""
    for name in [] if table.is_log or table.given.questions else table.given.columns.ignore:
        table.named(name) or name == LOOK or table.title(name)
    for name, values in table.given.select.items():
        for value in as_list(values):
            if not table.having(name, value).any():
                raise SocialcoreError(
                    f"{table.source}: no row has '{value}' in column '{name}', as `select` asks. "
                    f"It holds {listed(table.distinct(name))}."
                )


def preview_ratings(path: str | Path, rows: int = 8, **keys: Any) -> pd.DataFrame:
    """Return the first rows of a rating file as text, before any column is given a role.

    Parameters
    ----------
    path : path
        As for `read_ratings`. A `Question` is raised if even its table is in doubt.
    rows : int
        How many to return.
    **keys
        A study's keys. Those such as `sheet` and `encoding` count here.
    """
    given = TableSettings.from_keys({k: keys[k] for k in keys if k in TableSettings.model_fields})
    table = one_table(str(path), read_tables(Path(path).expanduser(), given), given)
    return table.cells.drop(columns=[ROW, PATH], errors="ignore").head(rows).astype(str)
