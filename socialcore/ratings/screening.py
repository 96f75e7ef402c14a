"""Dropping careless raters, and correcting means for lenient ones."""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import Screening, TableSettings
from socialcore.ratings import names
from socialcore.ratings.cells import Cells, number
from socialcore.ratings.table import Table

MIN_EVIDENCE = 5  # ratings or repeats, below which a rater is not judged


def attention_checks(table: Table, settings: TableSettings) -> tuple[dict[str, Mask], Mask]:
    """Return the rows that fail each attention check, and the rows that are only checks.

    A check is a column, or a label on some rows. A blank is no failure: it may not have been asked.
    """
    cells, columns = Cells.of(settings), settings.columns

    def answers(column: int) -> pd.Series:
        said = pd.Series(table.cells(column), dtype=object)
        return said.map({t: _canonical(t) for t in said.unique() if not cells.is_missing(t)})

    failures, check_rows = {}, np.zeros(len(table), dtype=bool)
    for check, right in settings.screening.attention.items():
        asked = _labelled(table, check, settings) if not table.named(check) else None
        rated = [columns.rating] if columns.rating else settings.traits or []
        if asked is not None and not (asked.any() and rated):
            raise SocialcoreError(
                f"{table.source}: the attention check '{check}' is not a column, or a label of "
                "some rows. Correct it under `screening: attention`."
            )
        is_column = isinstance(right, str) and table.named(right)
        wanted = answers(table.column(str(right))) if is_column else _canonical(right)
        said = [answers(table.column(name)) for name in ([check] if asked is None else rated)]
        wrong = np.any([own.notna() & pd.notna(wanted) & (own != wanted) for own in said], axis=0)
        failures[check] = wrong if asked is None else wrong & asked
        check_rows |= False if asked is None else asked
    return failures, check_rows


def _canonical(answer: object) -> str:
    """Return one spelling of an answer: `7` and `7 - Extremely` agree, as do `1` and `true`."""
    value = number({"true": "1", "false": "0"}.get(str(answer).lower(), str(answer)))
    return names.fold(str(answer)) if np.isnan(value) else f"{value:g}"


def _labelled(table: Table, check: str, settings: TableSettings) -> Mask:
    """Return the rows with this label, in the first column that has it. A number is a face."""
    name, faces = names.bare(check), table.named(*settings.columns.faces)
    others = [c for c, header in enumerate(table.header) if header != settings.columns.rater]
    columns = faces if name.isdigit() else others
    found = (table.passing(column, lambda text: names.bare(text) == name) for column in columns)
    return next(filter(np.any, found), np.zeros(len(table), dtype=bool))


def careless_raters(trials: pd.DataFrame, screening: Screening) -> dict[str, str]:
    """The raters to drop for how they rated, each with the reason."""
    reasons = {}
    if screening.min_repeat_agreement is not None:
        for rater, r in _repeat_agreement(trials).items():
            if r < screening.min_repeat_agreement:
                reasons[rater] = f"agreed poorly with their own repeats (r = {r:.2f})"
    if screening.same_answer:
        spread = trials.groupby("rater")["rating"].agg(["min", "max", "size"])
        flat = spread[(spread["min"] == spread["max"]) & (spread["size"] >= MIN_EVIDENCE)]
        for rater, answer, _, count in flat.itertuples():
            reasons[rater] = f"gave the answer {answer:g} to all {count} questions"
    return reasons


def in_general(reason: str) -> str:
    """A reason for dropping one rater, as it is said of all who share it."""
    kinds = {
        "failed the attention check": "failed an attention check",
        "agreed poorly": "agreed poorly with their own repeated ratings",
        "gave the answer": "gave one answer throughout",
    }
    return next((kind for start, kind in kinds.items() if reason.startswith(start)), reason)


def _repeat_agreement(trials: pd.DataFrame) -> dict[str, float]:
    """Pearson's r between each rater's first and repeated answers."""
    keys = ["rater", "face", "trait"]
    pairs = trials[~trials["repeat"]].merge(trials[trials["repeat"]], on=keys)
    agreement = {}
    for rater, own in pairs.groupby("rater"):
        first, again = own["rating_x"].to_numpy(), own["rating_y"].to_numpy()
        if len(own) >= MIN_EVIDENCE and (first != again).any():
            varies = np.ptp(first) > 0 and np.ptp(again) > 0
            agreement[rater] = float(np.corrcoef(first, again)[0, 1]) if varies else 0.0
    return agreement


def without_leniency(trials: pd.DataFrame) -> pd.Series:
    """Each rating less its rater's leniency on that trait."""
    adjusted = trials["rating"].copy()
    for _, own in trials.groupby("trait"):
        faces, raters = pd.factorize(own["face"])[0], pd.factorize(own["rater"])[0]
        adjusted[own.index] -= _leniency(own["rating"].to_numpy(), faces, raters)[raters]
    return adjusted


def _leniency(ratings: Floats, faces: Indices, raters: Indices) -> Floats:
    """The rater effects (raters,) of the least-squares fit of rating = face + rater.

    With the face effects projected out, the normal equations are singular: a constant can move
    between the faces and raters of each connected panel. Conjugate gradients from zero reach the
    smallest solution, where each panel's leniencies sum to zero. So panels that share no face
    keep their own levels, and a complete design keeps its plain means.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    counts, size = np.bincount(faces), raters.max() + 1

    def within_faces(values: Floats) -> Floats:
        return np.bincount(raters, values - (np.bincount(faces, values) / counts)[faces])

    normal = LinearOperator((size, size), lambda effect: within_faces(effect[raters]), dtype=float)
    noise = 1e-11 * np.linalg.norm(ratings)
    return np.asarray(cg(normal, within_faces(ratings), rtol=1e-10, atol=noise)[0])
