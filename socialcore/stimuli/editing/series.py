"""Writing one photo's edits, and the table of what they achieved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from socialcore.common.arrays import Pixels, to_pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.decode import FORMATS, decode
from socialcore.faces.find import open_photo
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.cut import cut
from socialcore.stimuli.editing.edit import PhotoEdit, find_editor
from socialcore.stimuli.editing.editor import STILL, Editor, read_editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.request import Request, unreached
from socialcore.stimuli.editing.search import reached
from socialcore.stimuli.writing import save_picture

_MIN_FREEDOM = 0.02  # the least variance that a combination of the traits may have


@dataclass(frozen=True)
class Editing:
    """A request, with the scorer and the directions that carry it out."""

    request: Request
    scorer: Scorer
    editor: Editor

    @property
    def held(self) -> list[str]:
        """All that is meant to stay still."""
        built_in = ["sex"] if self.editor.sex_free else []
        return [*self.request.held, *self.editor.roles, *built_in]

    @property
    def columns(self) -> list[str]:
        return self.request.columns(self.scorer.traits)


def plan_edits(scorer: Scorer, editor: Path | None, request: Request) -> Editing:
    """Check a request against the model and its editor, and say what the edits will hold."""
    moved, held = (
        list(dict.fromkeys(scorer.model.summary(name).name for name in names))
        for names in (request.moved, request.held)
    )
    request = replace(request, moved=moved, held=held)
    whole = read_editor(editor) if editor else find_editor(scorer.file, scorer.model.study)
    directions = whole.select(moved, held, request.free)
    rows = [whole.traits.index(trait) for trait in directions.traits if trait in whole.traits]
    if rows and np.linalg.eigvalsh(whole.correlations[np.ix_(rows, rows)])[0] < _MIN_FREEDOM:
        raise SocialcoreError(
            f"{', '.join(directions.traits)} go together too closely to be moved apart. "
            "Name fewer traits."
        )
    if request.shape_only:
        directions = directions.without_skin()
    editing = Editing(request, scorer.select([*scorer.traits, *moved, *held]), directions)
    log.warning(whole.notice.replace("\n\n", "\n"))
    log.warning(f"Held still: {', '.join(editing.held) or 'nothing'}.")
    known = [*whole.roles.values(), *(["sex"] if whole.sex_free else [])]
    if lacking := [role for role in STILL if role not in known]:
        log.warning(
            f"This editor's study says nothing of {', '.join(lacking)}, which can change too."
        )
    return editing


def write_series(
    photo: Path, output: Path, editing: Editing, keep_name: bool = False
) -> Iterator[dict[str, Any]]:
    """Write `request.files(output)`, and yield each one's row as it is written.

    A picture that falls short of its level is named `unreached`, unless `keep_name` is set.
    """
    request, editor, (pixels, face) = editing.request, editing.editor, open_photo(photo)
    opacity = _opacity(photo) if output.suffix.lower() == ".png" else None
    if request.size:
        opacity = None if opacity is None else cut(opacity, face, request.size)
        face = open_photo(pixels := cut(pixels, face, request.size, photo))[1]
    edit = PhotoEdit(pixels, face, editing.scorer, editor, request.max_distance)
    count, is_fixed = len(request.moved), request.mode == "strength"
    how = {"trait": " x ".join(request.moved), "held": editing.held, "study": editor.study["name"]}
    how |= {"shape_only": request.shape_only, "simulated_study": editor.study["simulated"]}
    for planned, cell in request.files(output).items():
        goal = np.array([*cell, *np.zeros(len(request.held))])
        amounts, changes, excess, edited = edit.apply(goal) if is_fixed else edit.move(goal)
        close = np.allclose(amounts[:count], cell) if is_fixed else reached(changes, goal, 1.5)
        close, picture = bool(close and excess <= 1), edited.pixels
        if opacity is not None:  # a cut-out's edge moves with the jaw
            shape_alone = editor.without_skin()
            picture = _off_white(picture, render(opacity, face, shape_alone, amounts)[..., :1])
        file = planned if close or keep_name else unreached(planned)
        level = {request.mode: cell[0] if count == 1 else cell, "reached": close}
        save_picture(file, picture, how | level, photo)
        if file.suffix.lower() != ".png" or opacity is not None:
            edited = edit.rescore(decode(file))
        changes, distance = edit.changes(edited, request.moved), edit.identity_distance(edited)
        if not close:
            moves = ", ".join(f"{t} {c:+.2f}" for t, c in zip(request.moved, changes, strict=True))
            log.warning(
                f"{file}: its level is out of this face's reach. The nearest is {moves} SD."
            )
        by = np.full(count, np.nan) if is_fixed else cell
        strengths = amounts[:count] if is_fixed else np.abs(amounts[:count])
        row = [str(file), how["trait"], *by, *changes, close, *strengths, distance]
        row += ["; ".join(editing.held), *edited.scores]
        yield dict(zip(editing.columns, row, strict=True))


def say_shortfall(made: pd.DataFrame) -> None:
    if short := len(made) - made["reached"].sum():
        log.warning(
            f"{short} of {len(made)} pictures fall short of their level. Ask for a smaller one, "
            "--free what is held, or give every face one change, such as --strength 2."
        )


def _opacity(photo: Path) -> Pixels | None:
    """Return the upright photo's alpha channel as a grey RGB picture, if it has one."""
    with Image.open(photo, formats=FORMATS) as image:
        if not image.has_transparency_data:
            return None
        alpha = ImageOps.exif_transpose(image).convert("RGBA").getchannel("A")
        return np.asarray(alpha.convert("RGB"))


def _off_white(pixels: Pixels, alpha: Pixels) -> Pixels:
    """Return the RGBA picture that gives these pixels when it is laid on white."""
    return np.dstack([to_pixels(255 - (255.0 - pixels) * 255 / alpha.clip(1)), alpha])
