"""A fitted model of one or more traits: features in, impressions out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Recipe
from socialcore.models.heads import Curves, Sharing
from socialcore.models.vocabulary import find_trait

PERCENTILES = np.arange(1, 100)
_PHOTO_COLUMNS = {"file", "face_index", "status", "flags", "left", "top", "right", "bottom"}


@dataclass(frozen=True)
class Lexicon:
    """What a ready model needs to score a trait that is given in words.

    A face's "values" are its standardised rated scores, then each tower's embedding of it.
    """

    on_ratings: Floats
    """(embedding, rated traits): the slopes of the embeddings on OMI's standardised ratings."""
    centre: Floats
    """(values,) the mean among real adults."""
    factors: Floats
    """(factors, values): with `rest` on its diagonal, `factors.T @ factors` is their covariance."""
    rest: Floats


@dataclass(frozen=True)
class FeatureBlock:
    name: str
    recipe: Recipe
    weights: Floats
    """(features, columns) on the raw features."""
    centre: Floats
    """(features,) the training faces' mean."""
    reach: float
    """The distance from `centre` within which 99% of the training faces lie."""


@dataclass(frozen=True)
class TraitSummary:
    name: str
    column: int
    """Which of the model's columns scores this trait."""
    mean: float
    sd: float
    """Of the training faces' mean ratings, like `mean` and `percentiles`. Where the model's study
    has `among`, they are of the scores of the faces that it names."""
    percentiles: list[float]
    half_width: float
    """Of the 90% prediction interval."""
    scores: dict[str, float]
    """Held-out accuracy, as in metrics.csv."""
    choices: dict[str, float]
    source: str = "rated"
    """`rated`, `derived` from rated traits, or given by the user in `words`."""
    order_error: float | None = None
    """The SD of the error that can reorder two faces, where `half_width` also holds a shift."""


@dataclass(frozen=True)
class FittedModel:
    """Columns are `sum(features @ weights) + intercepts`, then the curves, then the sharing."""

    fit: str
    study: dict[str, Any]
    """name, title, source, simulated, scale, citation and licence. From format 2, `data` is the
    digest of what it was fitted on, and `prior` tells of the model that it started from.
    `socialcore` is the version that fitted it, from 0.2.0."""
    summaries: Sequence[TraitSummary]
    blocks: Sequence[FeatureBlock]
    intercepts: Floats
    curves: Curves | None = None
    sharing: Sequence[tuple[Indices, Sharing]] = ()
    """Each group of columns that correct one another."""
    photos: Indices | None = None
    """The start of each training photo's checksum, by which `check` knows them."""
    thumbprints: Sequence[str] = ()
    """Those of the training photos, by which it knows resized copies."""
    derived: Sequence[TraitSummary] = ()
    """Further traits, which are scored only once they are selected."""
    lexicon: Lexicon | None = None
    fingerprints: Sequence[str] = ()
    """Those of the training faces, by which `check` knows cropped, mirrored and edited copies."""

    @property
    def all_traits(self) -> list[str]:
        return [summary.name for summary in [*self.summaries, *self.derived]]

    @property
    def traits(self) -> list[str]:
        return [summary.name for summary in self.summaries]

    @property
    def scores_photos(self) -> bool:
        """Whether its features can be computed from a photo, as those of a table cannot."""
        return all(block.recipe.kind != "table" for block in self.blocks)

    def within_scale(self, scores: Floats) -> Floats:
        """Return the scores, held within the study's rating scale if that is known."""
        return scores.clip(*self.study["scale"] or (-np.inf, np.inf))

    def summary(self, trait: str) -> TraitSummary:
        """Return what is recorded of a trait, which may have any of its usual spellings."""
        known = {summary.name: summary for summary in [*self.summaries, *self.derived]}
        if (name := find_trait(trait, known)) is None:
            raise SocialcoreError(f"The model has no trait {trait!r}. It has {', '.join(known)}.")
        return known[name]

    def is_in_words(self, trait: str) -> bool:
        """Return whether a trait is given as WORD/OPPOSITE, and is not one of the model's."""
        name = find_trait(trait, self.all_traits) or ""
        return "/" in trait and "/" not in name

    def predict(self, features: Sequence[Floats]) -> Floats:
        """Return (faces, traits) scores, from one (faces, features) matrix for each block."""
        pairs = zip(features, self.blocks, strict=True)
        scores = self.intercepts + sum(x @ b.weights.astype(float) for x, b in pairs)
        scores = self.curves(scores) if self.curves else scores
        for columns, sharing in self.sharing:
            scores[:, columns] = sharing(scores[:, columns])
        return scores[:, [summary.column for summary in self.summaries]]

    def select(self, traits: Sequence[str]) -> "FittedModel":
        """Return the model of these traits alone. Other columns stay only if they are shared."""
        chosen = list({summary.name: summary for summary in map(self.summary, traits)}.values())
        if self.sharing:
            return replace(self, summaries=chosen)
        keep = [summary.column for summary in chosen]
        return replace(
            self,
            summaries=[replace(summary, column=index) for index, summary in enumerate(chosen)],
            blocks=[replace(block, weights=block.weights[:, keep]) for block in self.blocks],
            intercepts=self.intercepts[keep],
            derived=(),
            lexicon=None,
            curves=self.curves and Curves(self.curves.knots[:, keep], self.curves.heights[:, keep]),
        )

    def mixed(self, mixing: Floats) -> "FittedModel":
        """Return the model with its weights' columns mixed by a (columns, new columns) matrix."""
        return replace(self, blocks=[replace(b, weights=b.weights @ mixing) for b in self.blocks])

    def among(self, scores: Floats, faces: str) -> "FittedModel":
        """Return the model with the mean, SD and percentiles of these (faces, traits) scores."""
        summaries = [
            replace(
                summary,
                mean=float(column.mean()),
                sd=float(column.std(ddof=1)),
                percentiles=[float(f"{v:.5g}") for v in np.percentile(column, PERCENTILES)],
            )
            for summary, column in zip(self.summaries, scores.T, strict=True)
        ]
        return replace(self, summaries=summaries, study=self.study | {"among": faces})


def mark_photos(checksums: Iterable[str]) -> Indices:
    """Return the start of each photo's checksum, as a number."""
    return np.array([int(checksum[:15], 16) for checksum in checksums], np.int64)


def column_of(trait: str) -> str:
    """Return the name of a trait's column of scores: its own, unless another column has it."""
    return f"{trait} (trait)" if trait in _PHOTO_COLUMNS else trait
