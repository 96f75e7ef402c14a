"""The faces that can be chosen, with their values, their identities and their photos."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.arguments import as_tuple
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import image_names
from socialcore.common.messages import listed
from socialcore.faces.photo_sets import AnyPath
from socialcore.ratings import names
from socialcore.stimuli.selection.sources import Joined, match_ids
from socialcore.studies.identity import number_people, people_in
from socialcore.studies.sources import NO_IDENTITY, shown_once


class Candidates:
    """The faces that pass `where`, and have every value and, given `images`, a photo there."""

    def __init__(
        self,
        joined: Joined,
        columns: Sequence[str],
        where: Mapping[str, object],
        identity: str | None,
        images: AnyPath | None,
    ) -> None:
        pool = pd.DataFrame({name: joined.column(name) for name in columns})
        self.files = _find_photos(joined, images)
        tests = {f"another {name}": _is_among(joined, name, where[name]) for name in where}
        if images:
            tests["no photo"] = pool.index.to_series().isin(self.files)
        tests |= {f"no value of {name}": pool[name].notna() for name in pool}
        self.notes = []
        """Who was left out and why, and how people were told apart."""
        for reason, passed in tests.items():
            out = pool.index[~passed[pool.index]]
            if len(out):
                self.notes.append(f"Left out for {reason}: {len(out):,} ({listed(out, 3)}).")
            pool = pool.drop(out)
        identities, note = _find_identities(joined, identity)
        self.notes.append(note)
        if identity != NO_IDENTITY:
            identities = shown_once(identities, self.files)
        self.pool = pool
        self.people = number_people(identities[pool.index])
        self.ids = names.face_ids(joined.faces)
        self._joined = joined

    def groupings(self, without: Sequence[str]) -> pd.DataFrame:
        """Return the columns, such as sex, whose values some people share and others do not."""
        labels = self._joined.labels(without).loc[self.pool.index]
        people = pd.Series(self.people, labels.index)
        shared = [name for name in labels if people.groupby(labels[name]).nunique().max() > 1]
        labels = labels[shared].fillna("(missing)")
        return labels.loc[:, labels.nunique() > 1]


def _find_photos(joined: Joined, images: AnyPath | None) -> dict[str, Path]:
    """Return each face's photo in a folder, or else among the paths that a table lists."""
    if images:
        folder = Path(images)
        matched = match_ids(joined.faces, image_names(folder), str(folder))
        return {face: folder / file for face, file in matched.items()}
    for source in joined.sources:
        if files := [f for f in source.faces if names.is_image(f) and Path(f).is_file()]:
            matched = match_ids(joined.faces, files, source.name)
            return {face: Path(file) for face, file in matched.items()}
    return {}


def _is_among(joined: Joined, column: str, wanted: object) -> pd.Series:
    """Return whether each face has the wanted value, or one of several."""
    values = list(map(str, as_tuple(wanted)))
    texts = joined.column(column, as_text=True).fillna("").map(str).map(names.fold)
    for value in values:
        if names.fold(value) not in set(texts):
            raise SocialcoreError(
                f"No face has '{value}' in '{column}'. It holds {listed(texts.unique())}."
            )
    return texts.isin(map(names.fold, values))


def _find_identities(joined: Joined, identity: str | None) -> tuple[pd.Series, str]:
    """Return each face's person, by a column, a pattern or a manifest, and a note of how."""
    identity = identity or next(filter(joined.find, ["person", "identity"]), None)
    if identity is None or identity == NO_IDENTITY:
        note = (
            "Each face counts as a different person. If someone is in several photos, set "
            "`identity`."
        )
        return pd.Series("", joined.faces), note
    if joined.find(identity):
        people = joined.column(identity, as_text=True).fillna("")
    else:
        people = pd.Series(people_in(joined.faces, identity), joined.faces)
        if not any(people):
            raise SocialcoreError(f"'{identity}' is neither a column nor a pattern in any id.")
    note = f"Each person is used once, by '{identity}'."
    if unknown := (people == "").sum():
        note += f" Faces without one count as people of their own: {unknown:,}."
    return people, note
