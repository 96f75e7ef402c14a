"""Editing one photo: the editor gives the direction, and the model says how far to go."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.faces.decode import UnusableImageError
from socialcore.faces.find import open_photo
from socialcore.faces.frame import Face
from socialcore.faces.warp import symmetric
from socialcore.features import dlib_descriptor
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.editor import Editor, editor_beside, read_editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.request import SAME_PERSON
from socialcore.stimuli.editing.skin import Skin

MAX_STRENGTH = 5.0
# A change of width stretches the ears and the temples. So past this strength, an edit goes on only
# until the cheeks' width has changed by this share.
_ANY_STRENGTH = 3.5
_WIDENING = 0.04
TOLERANCE = 0.1
_FURTHEST = 3  # times the first guess
_ATTEMPTS = 5  # and two more for each further trait
# A search stops before a held score moves by this many standard deviations. Among real adults,
# that of age is under three years.
_DRIFT = {"age": 0.45, "smile": 0.3}
# A landmark or a patch's colour stays within this many standard deviations of the faces' mean.
# One that starts near or beyond that may go `_FURTHER`.
_RANGE = 3.5
_FURTHER = 1.0


class Scored(NamedTuple):
    """A picture with its scores and dlib's identity descriptor."""

    pixels: Pixels
    scores: Floats
    """(model's traits,)"""
    descriptor: Floats


class Attempt(NamedTuple):
    """One edit, and what it did."""

    amounts: Floats
    """(traits,) of each direction."""
    changes: Floats
    """(traits,) in the scores, in standard deviations."""
    excess: float
    """The largest side effect, as a share of what is allowed."""
    result: Scored


def find_editor(model_file: Path | None, fitted_on: Mapping[str, Any]) -> Editor:
    """Return the editor of a model's study, from beside the model or from its results folder.

    There, a model is <study>/models/<fit>.npz or <study>/models/<fit>/<trait>.npz.
    """
    study = fitted_on["name"]
    if model_file is None:
        raise SocialcoreError(
            "A model that has no file has no editor beside it. "
            "Give the Fitted itself as `model`, or name an editor.npz with `editor`."
        )
    model = model_file.resolve()
    # Of several, the one whose name starts most like the model's: omi-editor for omi-fusion.
    beside = sorted(
        model.parent.glob("[!.]*-editor.npz"),
        key=lambda file: (-len(commonprefix([file.name, model.name])), file),  # noqa: RUF071
    )
    in_results = [folder / "editor.npz" for folder in model.parents[:3]]
    for file in [editor_beside(model), *beside, *in_results]:
        if file.is_file() and (editor := read_editor(file)).study["name"] == study:
            if len({fitted_on.get("data"), editor.study.get("data")} - {None}) > 1:
                raise SocialcoreError(
                    f"{file} was learned from other ratings or photos than the model. Run the "
                    "workflow again, or name the editor that you want with `editor`."
                )
            return editor
    raise SocialcoreError(
        f"There is no editor.npz of the study {study!r} beside this model. `Fitted.save` writes it "
        f"as {editor_beside(model).name}, and the workflow as <results>/{study}/editor.npz: "
        "name that file with `editor`."
    )


@dataclass
class PhotoEdit:
    """A face in a photo, to be moved along the editor's directions."""

    photo: Pixels
    face: Face
    scorer: Scorer
    editor: Editor
    max_distance: float = SAME_PERSON
    features: list[Floats] | None = None
    """The face's own, if they are known."""

    @cached_property
    def original(self) -> Scored:
        return self._score(self.photo, self.face, self.features)

    def move(self, goal: Floats) -> Attempt:
        """Return the edit nearest to these changes in score, in standard deviations."""
        if not goal.any():
            return self._attempt(goal)
        return search(self._watched, goal, self.editor.gains, self.editor.correlations, self.room)

    def apply(self, amounts: Floats) -> Attempt:
        """Return the edit by these amounts of each direction, or as much as the face can take."""
        made = self._attempt(self.within_reach(amounts))
        return made if made.excess <= 1 else self._attempt(made.amounts * 0.85 / made.excess)

    def within_reach(self, amounts: Floats) -> Floats:
        """Return these amounts, or the share of them that still looks right on this face."""
        most = MAX_STRENGTH / max(strength(amounts, self.editor.correlations), 1e-9)
        return amounts * min(1, self.room(amounts), most)

    def room(self, amounts: Floats) -> float:
        """Return the multiple of these amounts at which the face would begin to look wrong."""
        editor = self.editor
        moves = np.tensordot(amounts, editor.shapes, axes=1)
        widening = np.ptp(moves[[1, 15], 0]) / np.ptp(editor.mean_shape[[1, 15], 0])
        used = min(strength(amounts, editor.correlations) / _ANY_STRENGTH, widening / _WIDENING)
        return min(1 / max(used, 1e-9), self._room_in_range(amounts))

    def _room_in_range(self, amounts: Floats) -> float:
        if not self.editor.usual.size:
            return np.inf
        start, directions = self._place
        change = amounts @ directions
        bound = np.maximum(_RANGE, np.abs(start) + _FURTHER)
        return float(((bound - np.sign(change) * start) / np.abs(change).clip(1e-9)).min())

    @cached_property
    def _place(self) -> tuple[Floats, Floats]:
        """The face's coordinates and each direction's, in standard deviations of the faces."""
        editor = self.editor
        skin = Skin(editor.mean_shape)
        start = skin.coordinates(symmetric(self.face.landmarks), skin.of(self.face))
        changes = np.stack(list(map(skin.coordinates, editor.shapes, editor.appearances)))
        sd = editor.usual[1].clip(1e-3)
        return (start - editor.usual[0]) / sd, changes / sd

    def _attempt(self, amounts: Floats) -> Attempt:
        edited = self.original
        if amounts.any():
            edited = self.rescore(render(self.photo, self.face, self.editor, amounts))
        excess = self.identity_distance(edited) / self.max_distance
        return Attempt(amounts, self.changes(edited, self.editor.traits), excess, edited)

    def _watched(self, amounts: Floats) -> Attempt:
        """Return an attempt whose side effects include the drift of the held scores."""
        made = self._attempt(amounts)
        drifts = [
            abs(self.changes(made.result, [trait])[0]) / _DRIFT[role]
            for trait, role in self.editor.roles.items()
            if role in _DRIFT and trait in self.scorer.traits and trait not in self.editor.entangled
        ]
        return made._replace(excess=max([made.excess, *drifts]))

    def rescore(self, pixels: Pixels) -> Scored:
        """Find and score the face anew, as `socialcore score` would."""
        try:
            return self._score(pixels, open_photo(pixels)[1])
        except UnusableImageError:
            raise UnusableImageError(
                "No face is found after the edit. Try a smaller change."
            ) from None

    def _score(self, pixels: Pixels, face: Face, features: list[Floats] | None = None) -> Scored:
        model = self.scorer.model
        features = features or self.scorer.features([face])
        by_kind = {block.recipe.kind: x for block, x in zip(model.blocks, features, strict=True)}
        if "dlib_descriptor" not in by_kind:
            by_kind["dlib_descriptor"] = dlib_descriptor.extract([face])
        scores = model.within_scale(model.predict(features)[0])
        return Scored(pixels, scores, by_kind["dlib_descriptor"][0])

    def changes(self, edited: Scored, traits: Sequence[str]) -> Floats:
        """Return the change in each trait's score, in standard deviations."""
        model = self.scorer.model
        points = edited.scores - self.original.scores
        return np.array([points[model.traits.index(t)] / model.summary(t).sd for t in traits])

    def identity_distance(self, edited: Scored) -> float:
        return float(np.linalg.norm(edited.descriptor - self.original.descriptor))


def strength(amounts: Floats, correlations: Floats) -> float:
    """Return how far an edit goes, in standard deviations of faces: a Mahalanobis distance."""
    return float(np.sqrt(max(amounts @ correlations @ amounts, 0)))


def search(
    attempt: Callable[[Floats], Attempt],
    goal: Floats,
    gains: Floats,
    correlations: Floats,
    room: Callable[[Floats], float],
) -> Attempt:
    """Return the attempt whose changes come closest to `goal`.

    `gains` give the first guess, and Broyden's method corrects it from this face's own scores.
    `room` gives the share of some amounts that the face can take. An attempt with too large a
    side effect lowers the limit on strength.
    """
    limit = min(MAX_STRENGTH, _FURTHEST * strength(goal / gains, correlations))
    slopes = np.diag(gains)
    amounts = changes = np.zeros(len(goal))
    attempts: list[Attempt] = []
    for _ in range(_ATTEMPTS + 2 * (len(goal) - 1)):
        # A score can stall or turn back, at the end of its scale or from the landmarks' jitter.
        # The editor's direction is still the right way to go.
        if np.linalg.eigvals(slopes / gains).real.min() < 0.2:
            slopes = np.diag(gains)
        proposal = amounts + np.linalg.solve(slopes, goal - changes)
        proposal *= min(1, room(proposal), limit / max(strength(proposal, correlations), 1e-12))
        if attempts and strength(proposal - amounts, correlations) < 0.015 * limit:
            break
        last = attempt(proposal)
        attempts.append(last)
        if last.excess > 1:
            limit = 0.93 * strength(last.amounts, correlations) / last.excess
        elif reached(last.changes, goal):
            return last
        step = proposal - amounts
        surprise = last.changes - changes - slopes @ step
        slopes = slopes + np.outer(surprise, correlations @ step) / (step @ correlations @ step)
        amounts = last.amounts
        changes = last.changes
    return min(attempts, key=lambda a: (max(a.excess, 1), np.linalg.norm(a.changes - goal)))


def reached(changes: Floats, goal: Floats, slack: float = 1) -> bool:
    """Return whether every change is within the tolerance of its goal."""
    return bool(np.abs(changes - goal).max() <= slack * TOLERANCE * max(*np.abs(goal), 0.5))
