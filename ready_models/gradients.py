"""Learning the ready editor: the changes of real faces that move a model's scores the most.

Real adults give the modes along which shape and skin vary, each scaled to one standard deviation.
A trait's direction is the gradient of its score along those modes. So it holds nothing that real
faces do not show, and none of the noise that a slope has once other traits are held still.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from socialcore.common.arrays import Floats, Mask
from socialcore.faces.frame import Face
from socialcore.faces.warp import SIDE, symmetric
from socialcore.features.backbone import Backbone, stack_frames
from socialcore.models.model import FittedModel
from socialcore.stimuli.editing.editor import Editor, new_editor
from socialcore.stimuli.editing.render import change_face
from socialcore.stimuli.editing.skin import Skin

_MODES = 30  # of shape, and as many of skin
_CELLS = SIDE // 3  # a side, which smooths the skin's modes
_NUDGE = 0.7  # pixels: the largest move in a difference that stands for a derivative


def pixel_gradients(model: FittedModel, faces: Iterable[Face], device: str) -> Iterator[Floats]:
    """Yield each face's (traits, side, side, 3) gradient of the first network's part of a score."""
    block = model.blocks[0]
    network = Backbone(block.recipe, device, torch.float32)
    weights = np.column_stack([block.weights[:, s.column] / s.sd for s in model.summaries])
    for face in faces:
        pixels = stack_frames([face]).float().requires_grad_()
        features = network.features(pixels.to(network.device)).cpu()
        scores = features[0] @ torch.from_numpy(weights).float()
        each = (torch.autograd.grad(score, pixels, retain_graph=True)[0] for score in scores)
        yield torch.cat(list(each)).numpy()


def learn_from_gradients(
    model: FittedModel,
    gradients: Iterable[tuple[Face, Floats]],
    adults: Sequence[Face],
    is_male: Mask,
) -> Editor:
    """Return an editor that holds sex still, with its `sex_free` twin. Neither can edit sex."""
    landmarks = symmetric(np.stack([face.landmarks for face in adults]))
    skin = Skin(landmarks.mean(axis=0))
    looks = np.stack([skin.of(face) for face in adults])
    coordinates = np.stack(list(map(skin.coordinates, landmarks, looks)))
    painted = [_resized(skin.paintable(look), _CELLS) for look in looks - looks.mean(axis=0)]
    shape_modes, shape_scores = _modes(landmarks - skin.shape)
    skin_modes, skin_scores = _modes(np.stack(painted))
    shapes = np.concatenate([shape_modes, np.zeros_like(shape_modes)])
    appearances = np.concatenate([np.zeros_like(skin_modes), skin_modes])
    modes = [(moves, _resized(a, SIDE)) for moves, a in zip(shapes, appearances, strict=True)]
    slopes = np.mean([_along(modes, skin, *pair) for pair in gradients], axis=0)

    def editor(slopes: Floats) -> Editor:
        gains = np.linalg.norm(slopes, axis=1)
        units = slopes / gains[:, None]
        moves, skins = (np.tensordot(units, each, axes=1) for each in (shapes, appearances))
        correlations = units @ units.T
        made = new_editor(
            model.study, model.traits, correlations, skin.shape, moves, skins, coordinates
        )
        return replace(made, gains=gains)

    sex = is_male @ np.hstack([shape_scores, skin_scores])
    held = slopes - np.outer(slopes @ sex, sex) / (sex @ sex)
    return replace(editor(held), sex_free=editor(slopes))


def _modes(differences: Floats) -> tuple[Floats, Floats]:
    """Return the largest modes, each one standard deviation long, and each face's scores."""
    flat = differences.reshape(len(differences), -1).astype(float)
    scores = np.linalg.eigh(flat @ flat.T)[1][:, ::-1][:, :_MODES] * np.sqrt(len(flat))
    return np.tensordot(scores.T / len(flat), differences, axes=1), scores


def _along(modes: list[tuple[Floats, Floats]], skin: Skin, face: Face, gradient: Floats) -> Floats:
    """Return (traits, modes): how fast each score changes along each mode, on this face."""
    framed = replace(face, to_frame=np.eye(2, 3))
    columns = []
    for moves, appearance in modes:
        step = _NUDGE / max(np.abs(moves).max(), 1)
        less, more = (
            change_face(face.pixels, framed, by * moves, by * appearance, skin.shape)
            for by in (-step, step)
        )
        columns.append(np.tensordot(gradient, more - less, axes=3) / (2 * step))
    return np.column_stack(columns)


def _resized(appearance: Floats, side: int) -> Floats:
    how = cv2.INTER_AREA if side < len(appearance) else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(appearance.astype(np.float32), (side, side), interpolation=how))
