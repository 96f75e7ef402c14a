"""Editing one photo: the editor gives the direction, and the model says how far to go."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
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
from socialcore.stimuli.editing.search import Attempt, interpolate, search

SAME_PERSON = 0.45
"""A cautious limit on dlib's distance; its own threshold for one person is 0.6."""
_MIN_RANGE = 0.1  # standard deviations; the landmarks' jitter alone moves a score nearly as far


class UneditableError(SocialcoreError):
    """One face cannot be edited as asked. In a batch, the others go on."""


class Scored(NamedTuple):
    """A picture with its face, its scores and dlib's identity descriptor."""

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


@dataclass
class PhotoEdit:
    """A face in a photo, to be moved along the editor's first trait while its others are held."""

    photo: Pixels
    face: Face
    scorer: Scorer
    editor: Editor
    max_distance: float = SAME_PERSON

    @cached_property
    def original(self) -> Scored:
        return self._score(self.photo, self.face)

    def move(self, by: float) -> Attempt[Scored]:
        """Find the edit nearest to a change of `by` standard deviations."""
        if abs(by) < 1e-6:
            nothing = np.zeros(len(self.editor.traits))
            return Attempt(nothing, nothing, 0, self.original)
        return search(self._attempt, by, self.editor.correlations)

    def even_steps(self, count: int, by: float) -> list[tuple[float, Attempt[Scored]]]:
        """Divide as much of ±`by` as this face allows, and return each step's goal and edit."""
        trait, *held = self.editor.traits
        known = [self.move(end) for end in (-abs(by), 0, abs(by))]
        low, high = min(a.changes[0] for a in known[:2]), max(a.changes[0] for a in known[1:])
        if high - low < _MIN_RANGE:
            raise UneditableError(f"Editing hardly moves this face's score for {trait!r}.")
        goals, step = np.linspace(low, high, count).tolist(), (high - low) / (count - 1)
        # The mix of directions that holds a trait differs from step to step.
        found = map(self.move, goals) if held else interpolate(self._attempt, known, goals, step)
        return list(zip(goals, found, strict=True))

    def _attempt(self, amounts: Floats) -> Attempt[Scored]:
        edited = self.rescore(render(self.photo, self.face, self.editor, amounts))
        excess = self.identity_distance(edited) / self.max_distance
        return Attempt(amounts, self.changes(edited), excess, edited)

    def rescore(self, pixels: Pixels) -> Scored:
        """Find and score the face anew, as `socialcore score` would."""
        try:
            return self._score(pixels, open_photo(pixels)[1])
        except UnusableImageError:
            raise UneditableError("No face is found after the edit. Try a smaller --by.") from None

    def _score(self, pixels: Pixels, face: Face) -> Scored:
        model, features = self.scorer.model, self.scorer.features([face])
        by_kind = {block.recipe.kind: x for block, x in zip(model.blocks, features, strict=True)}
        if "dlib_descriptor" not in by_kind:
            by_kind["dlib_descriptor"] = dlib_descriptor.extract([face])
        scores = model.predict(features)[0].clip(*model.study["scale"] or (-np.inf, np.inf))
        return Scored(pixels, face, scores, by_kind["dlib_descriptor"][0])

    def changes(self, edited: Scored) -> Floats:
        """Return the change in each of the editor's traits, in the study's standard deviations."""
        model, traits = self.scorer.model, self.editor.traits
        points = edited.scores - self.original.scores
        return np.array([points[model.traits.index(t)] / model.summary(t).sd for t in traits])

    def identity_distance(self, edited: Scored) -> float:
        return float(np.linalg.norm(edited.descriptor - self.original.descriptor))
