"""Editing one photo: the editor gives the direction, and the model says how far to go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.find import open_photo
from socialcore.faces.frame import Face
from socialcore.faces.warp import symmetric
from socialcore.features import dlib_descriptor
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.editor import Editor, read_editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.request import SAME_PERSON
from socialcore.stimuli.editing.search import MAX_STRENGTH, Attempt, search, strength
from socialcore.stimuli.editing.skin import Skin
from socialcore.studies.layout import Layout

# A search stops before a held score moves by this many standard deviations. Among real adults,
# that of age is under three years.
_DRIFT = {"age": 0.45, "smile": 0.3}
# A landmark or a patch's colour stays within this many standard deviations of the faces' mean.
# One that starts near or beyond that may go `_FURTHER`.
_RANGE, _FURTHER = 3.5, 1.0


class UneditableError(SocialcoreError):
    """One face cannot be edited as asked. In a batch, the others go on."""


class Scored(NamedTuple):
    """A picture with its face, its scores and dlib's identity descriptor."""

    pixels: Pixels
    face: Face
    scores: Floats
    """(model's traits,)"""
    descriptor: Floats


def find_editor(model_file: Path | None, fitted_on: Mapping[str, Any]) -> Editor:
    """Read the editor of a model's study, from beside the model or from its results folder."""
    study, model = fitted_on["name"], (model_file or Path()).resolve()
    # Of several, the one whose name starts most like the model's: omi-editor for omi-fusion.
    beside = sorted(
        model.parent.glob("[!.]*-editor.npz"),
        key=lambda file: (-len(commonprefix([file.name, model.name])), file),  # noqa: RUF071
    )
    for file in [*beside, *(Layout(folder).editor for folder in model.parents[:3])]:
        if file.is_file() and (editor := read_editor(file)).study["name"] == study:
            if fitted_on.get("data") not in (None, editor.study.get("data")):
                log.warning(
                    f"Warning: {file} was learned from other ratings or images than the model."
                )
            return editor
    raise SocialcoreError(
        f"There is no editor.npz of the study {study!r} beside this model. The workflow writes it "
        f"as <results>/{study}/editor.npz: name that file with --editor."
    )


@dataclass
class PhotoEdit:
    """A face in a photo, to be moved along the editor's directions."""

    photo: Pixels
    face: Face
    scorer: Scorer
    editor: Editor
    max_distance: float = SAME_PERSON

    @cached_property
    def original(self) -> Scored:
        return self._score(self.photo, self.face)

    def move(self, goal: Floats) -> Attempt[Scored]:
        """Find the edit nearest to these changes in score, in standard deviations."""

        def attempt(amounts: Floats) -> Attempt[Scored]:
            made, roles = self._attempt(amounts), self.editor.roles
            watched = [t for t in roles if roles[t] in _DRIFT and t in self.scorer.traits]
            drifts = self.changes(made.result, watched) / [_DRIFT[roles[t]] for t in watched]
            return made._replace(excess=np.abs([made.excess, *drifts]).max())

        if not goal.any():
            return self._attempt(goal)
        return search(attempt, goal, self.editor.gains, self.editor.correlations, self.room)

    def apply(self, amounts: Floats) -> Attempt[Scored]:
        """Make these amounts of each direction, or as much of them as the face can take."""
        most = MAX_STRENGTH / max(strength(amounts, self.editor.correlations), 1e-9)
        made = self._attempt(amounts * min(1, self.room(amounts), most))
        return made if made.excess <= 1 else self._attempt(made.amounts * 0.85 / made.excess)

    def room(self, amounts: Floats) -> float:
        """Return the multiple of these amounts at which the face would leave the faces' range."""
        if not self.editor.usual.size:
            return np.inf
        start, change = self._place[0], amounts @ self._place[1]
        bound = np.maximum(_RANGE, np.abs(start) + _FURTHER)
        return float(((bound - np.sign(change) * start) / np.abs(change).clip(1e-9)).min())

    @cached_property
    def _place(self) -> tuple[Floats, Floats]:
        """The face's coordinates and each direction's, in standard deviations of the faces."""
        editor, skin = self.editor, Skin(self.editor.mean_shape)
        own = skin.coordinates(symmetric(self.face.landmarks), skin.of(self.face))
        changes = np.stack(list(map(skin.coordinates, editor.shapes, editor.appearances)))
        mean, sd = editor.usual[0], editor.usual[1].clip(1e-3)
        return (own - mean) / sd, changes / sd

    def _attempt(self, amounts: Floats) -> Attempt[Scored]:
        edited = self.original
        if amounts.any():
            edited = self.rescore(render(self.photo, self.face, self.editor, amounts))
        excess = self.identity_distance(edited) / self.max_distance
        return Attempt(amounts, self.changes(edited, self.editor.traits), excess, edited)

    def rescore(self, pixels: Pixels) -> Scored:
        """Find and score the face anew, as `socialcore score` would."""
        try:
            return self._score(pixels, open_photo(pixels)[1])
        except UnusableImageError:
            raise UneditableError("No face is found after the edit. Try a smaller level.") from None

    def _score(self, pixels: Pixels, face: Face) -> Scored:
        model, features = self.scorer.model, self.scorer.features([face])
        by_kind = {block.recipe.kind: x for block, x in zip(model.blocks, features, strict=True)}
        if "dlib_descriptor" not in by_kind:
            by_kind["dlib_descriptor"] = dlib_descriptor.extract([face])
        scores = model.predict(features)[0].clip(*model.study["scale"] or (-np.inf, np.inf))
        return Scored(pixels, face, scores, by_kind["dlib_descriptor"][0])

    def changes(self, edited: Scored, traits: Sequence[str]) -> Floats:
        """Return the change in each trait's score, in standard deviations."""
        model, points = self.scorer.model, edited.scores - self.original.scores
        return np.array([points[model.traits.index(t)] / model.summary(t).sd for t in traits])

    def identity_distance(self, edited: Scored) -> float:
        return float(np.linalg.norm(edited.descriptor - self.original.descriptor))
