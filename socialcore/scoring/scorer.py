"""A fitted model with the networks that it needs, ready to score photos."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import checksum
from socialcore.common.progress import batched, track
from socialcore.faces.decode import Photo, UnusableImageError
from socialcore.faces.detect import SURE, detector, landmarker, likeness
from socialcore.faces.find import NOT_HUMAN, Photos, each_photo, name_of, open_photo
from socialcore.faces.flags import is_dark, photo_flags
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore
from socialcore.features.extractors import Extractor, make_extractor
from socialcore.features.measures import BLANK_FACE
from socialcore.features.store import FeatureStore
from socialcore.models.file import read_model
from socialcore.models.model import PERCENTILES, FeatureBlock, FittedModel, column_of
from socialcore.models.shipped import READY, SHIPPED
from socialcore.models.wording import model_notice
from socialcore.scoring.finding import Found, find_each

MAX_REACH = 1.25  # times the distance that holds 99% of the training faces
HUMAN_REACH = 1.15  # the same for OMI's faces, within which lie real ones, even in a mask
BOX = ["left", "top", "right", "bottom"]
DETAILS = ["flags", *BOX]
_BATCH = 16
_FEWEST_TO_COMPARE = 10
_LOADING = threading.Lock()  # transformers patches torch while it builds a network


class _Row(NamedTuple):
    file: str
    face_index: int | None
    status: str
    face: Face | None
    checksum: str = ""


class _Judged(NamedTuple):
    """All that a face's features tell."""

    scores: Floats
    is_unusual: bool
    is_no_human: bool


class Opened(NamedTuple):
    """A decoded photo and its largest face."""

    pixels: Pixels
    face: Face
    features: Callable[[], list[Floats]]
    """Returns the face's features, which are computed at most once."""


class Scorer:
    """A model that is ready to score photos, from `load_model` or `fit`. Threads may share one.

    Attributes
    ----------
    traits : list of str
        The traits that it predicts.
    notice : str
        What its scores are not, and whose data and licence stand behind them.
    """

    def __init__(
        self,
        model: FittedModel,
        device: str = "auto",
        file: Path | None = None,
        store: FaceStore | None = None,
    ) -> None:
        """`store` is a cache to read faces and features from. Scoring never adds to it."""
        self.model = model
        self.device = device
        self.file = file
        self.store = store
        self._compared: dict[str, _Judged] = {}  # the photos of `among`, by checksum
        self._loaded: list[Extractor] = []
        self._lock = threading.Lock()  # a network's hooks serve one pass at a time

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the networks and the lock out of a pickle. A copy loads its own networks."""
        return Scorer, (self.model, self.device, self.file, self.store)

    def __repr__(self) -> str:
        return f"<Scorer {self.model.fit} of {self.model.study['title']}: {', '.join(self.traits)}>"

    @property
    def traits(self) -> list[str]:
        return self.model.traits

    @property
    def notice(self) -> str:
        return model_notice(self.model)

    def score(
        self,
        photos: Photos,
        *,
        all_faces: bool = False,
        intervals: bool = False,
        percentiles: bool = False,
        details: bool = False,
    ) -> pd.DataFrame:
        """Predict the mean rating that the study's raters would give each photo.

        Parameters
        ----------
        photos : path, bytes, RGB array or PIL image, or an iterable of those
            A folder stands for the images in it, and a DataFrame for its column `file`.
        all_faces : bool
            A row for every face in a photo, with details, and not only for the largest.
        intervals : bool
            Add `<trait>_low` and `<trait>_high`, a 90% interval for the mean rating.
        percentiles : bool
            Add `<trait>_percentile`, 1 to 99 among real adults for a ready model, and otherwise
            among the study's faces.
        details : bool
            Add `flags`, such as dark or covered, and the face's box.

        Returns
        -------
        DataFrame
            `file`, `face_index` (0 is the largest), `status`, then a column a trait. A photo
            without a usable face has a row with the reason.

        Examples
        --------
        >>> socialcore.load_model().score(["a.jpg", "holiday/"], intervals=True)
        """
        extras = {
            "intervals": intervals,
            "percentiles": percentiles,
            "details": details or all_faces,
        }
        tables = list(self.stream(photos, all_faces=all_faces, **extras))
        return pd.concat(tables or [self._table([], **extras)], ignore_index=True)

    def stream(
        self,
        photos: Photos,
        *,
        all_faces: bool = False,
        intervals: bool = False,
        percentiles: bool = False,
        details: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """Yield the table of `score` a few rows at a time, so that memory stays flat."""
        for batch in self._batches(photos, all_faces, "Scoring"):
            yield self._table(batch, intervals, percentiles, details or all_faces)

    def select(self, traits: str | Sequence[str]) -> "Scorer":
        """Return a scorer of these traits alone.

        Parameters
        ----------
        traits : str or sequence of str
            Its own traits, in any usual spelling, such as "Trust". A ready model also takes derived
            ones, such as "competent", and any in words, such as "witty/dull", which nobody has
            validated.

        Examples
        --------
        >>> socialcore.load_model().select(["trustworthy", "warm"]).score("faces/")
        """
        from socialcore.models.derived import choose_traits

        names = [traits] if isinstance(traits, str) or not np.iterable(traits) else list(traits)
        if not names:
            raise SocialcoreError("`traits` is empty. Name one trait or more.")
        return Scorer(choose_traits(self.model, names), self.device, self.file, self.store)

    def among(self, photos: Photos) -> "Scorer":
        """Return a scorer whose percentiles and standard deviations are among these photos.

        Parameters
        ----------
        photos : path, bytes, RGB array or PIL image, or an iterable of those
            At least ten. Select any derived traits first.

        Examples
        --------
        >>> socialcore.load_model().among("my_set/").score("new.jpg", percentiles=True)
        """
        compared = {}
        rows = []
        for batch in self._batches(photos, False, "Scoring those to compare with"):
            for index, judged in self._judge(batch).items():
                compared[batch[index].checksum] = judged
                rows += [] if judged.is_no_human else [judged.scores]
        scores = self.model.within_scale(np.array(rows))
        if len(np.unique(scores, axis=0)) < _FEWEST_TO_COMPARE:
            raise SocialcoreError(
                f"Percentiles need {_FEWEST_TO_COMPARE} different faces or more to compare with."
            )
        model = replace(self.model, derived=(), lexicon=None)
        model = model.among(scores, f"your {len(scores):,} photos")
        scorer = Scorer(model, self.device, self.file, self.store)
        scorer._compared = {checksum: judged for checksum, judged in compared.items() if checksum}
        scorer._loaded = self._loaded
        scorer._lock = self._lock
        return scorer

    def warm_up(self) -> None:
        """Download and load now what the first photo would otherwise wait for."""
        detector()
        landmarker()
        self.features([BLANK_FACE])

    def open(self, photo: Photo) -> Opened:
        """Return the decoded photo and its largest face. Raise if `score` would give it none."""
        pixels, face = open_photo(photo)
        features = cache(lambda: self.features([face], [checksum(photo) or ""]))
        if likeness(face.pixels) <= SURE and self.is_no_human(face, *features()):
            raise UnusableImageError(f"{name_of(photo, 0)}: {NOT_HUMAN}.")
        return Opened(pixels, face, features)

    def features(self, faces: Sequence[Face], checksums: Sequence[str] = ()) -> list[Floats]:
        """Return one (faces, features) matrix for each of the model's blocks.

        `checksums` are of the photos whose largest faces these are, which the cache may know.
        """
        blocks = [self._stored(checksums or [""] * len(faces), b) for b in self.model.blocks]
        lacking = [[at for at, row in enumerate(rows) if row is None] for rows in blocks]
        if any(lacking):
            with self._lock:
                coming = [  # a helper begins now
                    (rows, places, extract([[faces[at] for at in places]]))
                    for rows, places, extract in zip(blocks, lacking, self._load(), strict=True)
                    if places
                ]
                for rows, places, matrices in coming:
                    for at, row in zip(places, next(matrices), strict=True):
                        rows[at] = row
        return list(map(np.stack, blocks))

    def _stored(self, checksums: Sequence[str], block: FeatureBlock) -> list[Any]:
        """Return each photo's features in the cache, or None."""
        if not (self.store and any(checksums)):
            return [None] * len(checksums)
        return list(map(FeatureStore(self.store, block.recipe, self.device).stored, checksums))

    def predict(self, faces: Sequence[Face]) -> Floats:
        """Return (faces, traits) scores, not yet held within the study's scale."""
        return self.model.predict(self.features(faces))

    def _load(self) -> list[Extractor]:
        with _LOADING:
            for block in self.model.blocks[len(self._loaded) :]:
                extractor = make_extractor(block.recipe, self.device)
                # On a GPU, even one photo is filled up to a whole batch.
                extractor.batch_size = min(extractor.batch_size, _BATCH)
                self._loaded.append(extractor)
        return self._loaded

    def _batches(self, photos: Photos, all_faces: bool, label: str) -> Iterator[list[_Row]]:
        """Yield the rows of a few photos at a time, under a progress bar."""
        if photos is None:
            raise SocialcoreError("`photos` is None. Give a photo, a folder or a list of them.")
        listed: Any = each_photo(photos)
        # Anything else may make its photos one by one, so it is not counted first.
        total = len(listed := list(listed)) if isinstance(photos, Collection | Path) else None
        batches = batched(find_each(listed, all_faces, self.store), _BATCH)
        for batch in track(batches, label, total, len):
            yield [row for found in batch for row in _rows(found)]

    def _judge(self, batch: list[_Row]) -> dict[int, _Judged]:
        """Return what is made of each row that has a face, by its position."""
        known = (self._compared.get(row.checksum) for row in batch)
        judged = {at: one for at, one in enumerate(known) if one}
        if new := {at: row.face for at, row in enumerate(batch) if row.face and at not in judged}:
            features = self.features(list(new.values()), [batch[at].checksum for at in new])
            for at, scores, *rows in zip(new, self.model.predict(features), *features, strict=True):
                is_unusual = _is_beyond(MAX_REACH, rows, self.model.blocks)
                judged[at] = _Judged(scores, is_unusual, self.is_no_human(new[at], *rows))
        return judged

    def _table(
        self, batch: list[_Row], intervals: bool, percentiles: bool, details: bool
    ) -> pd.DataFrame:
        scores = np.full((len(batch), len(self.traits)), np.nan)
        extras = {}
        for at, judged in self._judge(batch).items():
            if judged.is_no_human:
                batch[at] = _Row(batch[at].file, None, NOT_HUMAN, None)
                continue
            scores[at] = judged.scores
            if details and (face := batch[at].face):
                flags = photo_flags(face) + (["unusual"] if judged.is_unusual else [])
                extras[at] = [" ".join(flags), *face.box]
        table = pd.DataFrame(batch, columns=_Row._fields).astype({"face_index": "Int64"})
        table = table.drop(columns=["face", "checksum"])
        table = table.join(self._readable(scores, intervals, percentiles))
        if not details:
            return table
        extra = pd.DataFrame(extras.values(), list(extras), DETAILS)
        return table.join(extra.astype(dict.fromkeys(BOX, "Int64"))).fillna({"flags": ""})

    def is_no_human(self, face: Face, *vectors: Floats) -> bool:
        """Return whether the first detector doubts a well-lit face that is far from OMI's."""
        is_far = _is_beyond(HUMAN_REACH, vectors, self._people_at_large)
        return is_far and not is_dark(face) and likeness(face.pixels) <= SURE

    @cached_property
    def _people_at_large(self) -> Sequence[FeatureBlock | None]:
        """OMI's faces in each feature set, where known. No small study is as varied."""
        if self.model.study["source"] == "omi":
            return self.model.blocks
        file = SHIPPED[READY].model  # which a registered model does not carry
        known = read_model(file).blocks if file.is_file() else []
        return [
            next((other for other in known if other.recipe == block.recipe), None)
            for block in self.model.blocks
        ]

    def _readable(self, scores: Floats, intervals: bool, percentiles: bool) -> pd.DataFrame:
        """Return the scores held within the study's scale, and the columns that go with them."""
        held = self.model.within_scale
        pairs = list(zip(self.model.summaries, scores.T, strict=True))
        columns = {column_of(trait.name): held(score) for trait, score in pairs}
        for trait, score in pairs:
            if intervals:
                columns[f"{trait.name}_low"] = held(score - trait.half_width)
                columns[f"{trait.name}_high"] = held(score + trait.half_width)
            if percentiles:
                among = np.interp(score, trait.percentiles, PERCENTILES)
                columns[f"{trait.name}_percentile"] = among.round(1)
        if len(columns) < len(pairs) * (1 + 2 * intervals + percentiles):
            raise SocialcoreError(
                "One trait's name is another's with _low, _high or _percentile after it, so two "
                "columns would have one name. Score those traits one at a time."
            )
        return pd.DataFrame(columns)


def _rows(found: Found) -> list[_Row]:
    """Return a row for each of a photo's faces that is to be scored, or one row if it has none."""
    name, status, faces, checksum = found
    rows = [_Row(name, index, status, face, checksum) for index, face in enumerate(faces)]
    return rows or [_Row(name, None, status, None)]


def _is_beyond(
    reach: float, vectors: Sequence[Floats], blocks: Sequence[FeatureBlock | None]
) -> bool:
    pairs = zip(vectors, blocks, strict=True)
    return any(b and np.linalg.norm(x - b.centre) > reach * b.reach for x, b in pairs)
