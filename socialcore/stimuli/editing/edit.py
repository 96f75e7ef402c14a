"""Editing one photo: the editor gives the direction, and the model says how far to go."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialcore.arrays import Floats, Pixels
from socialcore.errors import SocialcoreError
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.find import open_photo
from socialcore.faces.frame import Face
from socialcore.features import dlib_descriptor
from socialcore.progress import say
from socialcore.results.layout import Layout
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.editor import Editor, read_editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.search import Attempt, between, search, strength

MAX_BY = 3.0
SAME_PERSON = 0.45
"""A cautious limit on dlib's distance; its own threshold for one person is 0.6."""
_MIN_RANGE = 0.1  # standard deviations; the landmarks' jitter alone moves a score nearly as far
_MIN_FREEDOM = 0.02  # the least variance that a combination of the traits may have


class UneditableError(SocialcoreError):
    """One face cannot be edited as asked. In a batch, the others go on."""


class Reading(NamedTuple):
    """A picture, and what the model and dlib make of it."""

    pixels: Pixels
    face: Face
    scores: Floats
    """(model's traits,)"""
    descriptor: Floats


def find_editor(model_file: Path, fitted_on: Mapping[str, Any]) -> Editor:
    """Read the editor of a model's study, from beside the model or from its results folder."""
    study, model = fitted_on["name"], model_file.resolve()
    # Of several, the one whose name starts most like the model's: omi-editor for omi-fusion.
    beside = sorted(
        model.parent.glob("[!.]*-editor.npz"),
        key=lambda file: (-len(commonprefix([file.name, model.name])), file),  # noqa: RUF071
    )
    for file in [*beside, *(Layout(folder).editor for folder in model.parents[:3])]:
        if file.is_file() and (editor := read_editor(file)).study["name"] == study:
            if fitted_on.get("data") not in (None, editor.study.get("data")):
                say(f"Warning: {file} was learned from other ratings or images than the model.")
            return editor
    raise SocialcoreError(
        f"There is no editor.npz of the study {study!r} beside this model. The workflow writes it "
        f"as <results>/{study}/editor.npz: name that file with --editor."
    )


def check_request(
    scorer: Scorer, editor: Editor, trait: str, steps: Sequence[float], hold: Sequence[str]
) -> list[str]:
    """The trait, then those to hold, as the model spells them; or why it cannot be done."""
    moved, *held = (scorer.model.summary(name).name for name in [trait, *hold])
    if not all(math.isfinite(by) and abs(by) <= MAX_BY for by in steps):
        raise SocialcoreError(f"--by is in standard deviations, from -{MAX_BY:g} to {MAX_BY:g}.")
    if moved in held:
        raise SocialcoreError(f"{moved!r} cannot be both moved and held.")
    rows = editor.rows(traits := [moved, *dict.fromkeys(held)])
    if np.linalg.eigvalsh(editor.correlations[np.ix_(rows, rows)])[0] < _MIN_FREEDOM:
        raise SocialcoreError(
            f"The study's ratings of {', '.join(traits)} go together too closely to be moved "
            "apart. Hold fewer traits."
        )
    return traits


@dataclass
class PhotoEdit:
    """A photo and a face in it, ready to be moved along traits."""

    photo: Pixels
    face: Face
    scorer: Scorer
    editor: Editor
    max_distance: float = SAME_PERSON

    @cached_property
    def original(self) -> Reading:
        return self._score(self.photo, self.face)

    def move(self, trait: str, by: float, hold: Sequence[str] = ()) -> tuple[Reading, float]:
        """The edit nearest to a change of `by` standard deviations, and its strength."""
        traits = check_request(self.scorer, self.editor, trait, [by], hold)
        best = self._search(traits, by)
        return best.result, strength(best.amounts, self._correlations(traits))

    def spread(
        self, trait: str, count: int, by: float = MAX_BY, hold: Sequence[str] = ()
    ) -> list[tuple[float, Reading, float]]:
        """Even steps over as much of ±`by` as this face allows: each goal, edit and strength."""
        traits = check_request(self.scorer, self.editor, trait, [by], hold)
        known = [self._search(traits, end) for end in (-abs(by), 0, abs(by))]
        low, high = min(a.changes[0] for a in known[:2]), max(a.changes[0] for a in known[1:])
        if high - low < _MIN_RANGE:
            raise UneditableError(f"Editing hardly moves this face's score for {traits[0]!r}.")
        goals, step = np.linspace(low, high, count).tolist(), (high - low) / (count - 1)
        if hold:  # the mix of directions that holds a trait differs from step to step
            found = [self._search(traits, goal) for goal in goals]
        else:
            found = between(partial(self._attempt, traits), known, goals, step)
        strengths = (strength(a.amounts, self._correlations(traits)) for a in found)
        return list(zip(goals, (a.result for a in found), strengths, strict=True))

    def _search(self, traits: Sequence[str], by: float) -> Attempt[Reading]:
        if abs(by) < 1e-6:
            return Attempt(np.zeros(len(traits)), np.zeros(len(traits)), 0, self.original)
        return search(partial(self._attempt, traits), by, self._correlations(traits))

    def _attempt(self, traits: Sequence[str], amounts: Floats) -> Attempt[Reading]:
        everything = np.zeros(len(self.editor.traits))
        everything[self.editor.rows(traits)] = amounts
        edited = self.read(render(self.photo, self.face, self.editor, everything))
        excess = self.identity_distance(edited) / self.max_distance
        return Attempt(amounts, self.changes(edited, traits), excess, edited)

    def _correlations(self, traits: Sequence[str]) -> Floats:
        rows = self.editor.rows(traits)
        return self.editor.correlations[np.ix_(rows, rows)].astype(float)

    def read(self, pixels: Pixels) -> Reading:
        """Find and score the face anew, as `socialcore score` would."""
        try:
            return self._score(pixels, open_photo(pixels)[1])
        except UnusableImageError:
            raise UneditableError("No face is found after the edit. Try a smaller --by.") from None

    def _score(self, pixels: Pixels, face: Face) -> Reading:
        model, features = self.scorer.model, self.scorer.features([face])
        by_kind = {block.recipe.kind: x for block, x in zip(model.blocks, features, strict=True)}
        if "dlib_descriptor" not in by_kind:
            by_kind["dlib_descriptor"] = dlib_descriptor.extract([face])
        scores = model.predict(features)[0].clip(*model.study["scale"] or (-np.inf, np.inf))
        return Reading(pixels, face, scores, by_kind["dlib_descriptor"][0])

    def changes(self, edited: Reading, traits: Sequence[str]) -> Floats:
        """(traits,) in standard deviations of the study's mean ratings."""
        model, points = self.scorer.model, edited.scores - self.original.scores
        return np.array([points[model.traits.index(t)] / model.summary(t).sd for t in traits])

    def identity_distance(self, edited: Reading) -> float:
        return float(np.linalg.norm(edited.descriptor - self.original.descriptor))
