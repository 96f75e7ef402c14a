"""One photo's edits, each with the row that says what it achieved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.find import look, open_photo
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.blending.framing import TOO_TIGHT, common_zoom, least_zoom
from socialcore.stimuli.cut import WHOLE_HEAD, Extent, cut, off_white, opacity_of
from socialcore.stimuli.editing.account import edit_methods, effects, kept_still
from socialcore.stimuli.editing.edit import PhotoEdit, reached
from socialcore.stimuli.editing.editor import STILL, Editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.request import UNREACHED, Cell, Request
from socialcore.stimuli.pictures import stimulus_data
from socialcore.stimuli.portraits import Portrait
from socialcore.stimuli.writing import Made


class Editing:
    """A request, with the scorer and the directions that carry it out."""

    def __init__(self, request: Request, scorer: Scorer, whole: Editor) -> None:
        """Check the request against the model and its editor."""
        moved, held = (
            list(dict.fromkeys(scorer.model.summary(name).name for name in names))
            for names in (request.moved, request.held)
        )
        self.request = replace(request, moved=moved, held=held)
        directions = whole.select(moved, held, request.free)
        whole.check_apart([*moved, *held])
        self.editor = directions.without_skin() if request.shape_only else directions
        self.scorer = scorer.select([*scorer.traits, *moved, *held])
        self.columns = self.request.columns(self.scorer.traits)
        self.held = [*held, *directions.roles, *directions.built_in]
        """All that is meant to stay still."""
        self.zoom = 1 / WHOLE_HEAD
        """How close a cut to `size` comes."""
        log.warning(whole.notice.replace("\n\n", "\n"))
        known = [*whole.roles.values(), *whole.built_in]
        if lacking := ", ".join(role for role in STILL if role not in known):
            log.warning(
                f"This editor's study says nothing of {lacking}, so the edits may change that too."
            )

    def framing(self, photos: Sequence[Path]) -> dict[str, float]:
        """Return the zoom at which these photos fill a picture of the size that was asked for."""
        if not (size := self.request.size):
            return {"zoom": self.zoom}
        portraits = [
            Portrait(Path(str(seen.photo)), Extent.of(seen.pixels), seen.faces[0], None)
            for seen in look(track(photos, "Finding faces"))
            if seen.pixels is not None and seen.faces
        ]
        return {"zoom": common_zoom(portraits, size, self.zoom)}

    def pictures(
        self, todo: Mapping[Path, Cell], photo: Path, keep_name: bool = False
    ) -> Iterator[Made]:
        """Yield the photo's edit for each file.

        A picture that falls short of its level is named as unreached, unless `keep_name` is set.
        """
        request = self.request
        editor = self.editor
        source = self.scorer.open(photo)
        pixels, face, _ = source
        is_png = min(todo).suffix.lower() == ".png"
        opacity = opacity_of(photo) if is_png else None
        if request.size:
            if least_zoom(Portrait(photo, Extent.of(pixels), face, None), request.size) > self.zoom:
                raise UnusableImageError(f"{photo}: {TOO_TIGHT}.")
            fill = self.zoom * WHOLE_HEAD
            opacity = None if opacity is None else cut(opacity, face, request.size, None, fill)
            pixels, face = open_photo(cut(pixels, face, request.size, None, fill))
        features = None if request.size else source.features()
        edit = PhotoEdit(pixels, face, self.scorer, editor, request.max_distance, features)
        count = len(request.moved)
        for planned, cell in track(todo.items(), "Editing"):
            goal = np.pad(cell, (0, len(request.held)))
            if request.mode == "strength":
                amounts, changes, excess, edited = edit.apply(goal)
                is_reached = np.allclose(amounts[:count], cell)
                asked = [np.nan] * count
                strengths = amounts[:count]
            else:
                amounts, changes, excess, edited = edit.move(goal)
                is_reached = reached(changes, goal, slack=1.5)
                asked = list(cell)
                strengths = np.abs(amounts[:count])
            is_reached &= bool(excess <= 1)
            picture = edited.pixels
            if opacity is not None:  # a cut-out's edge moves with the jaw
                moved_opacity = render(opacity, face, editor.without_skin(), amounts)
                picture = off_white(picture, moved_opacity[..., :1])
            is_as_named = is_reached or keep_name
            file = planned if is_as_named else planned.with_stem(planned.stem + UNREACHED)
            data = stimulus_data(
                file,
                picture,
                photo,
                trait=request.title,
                meant_to_hold=self.held,
                study=editor.study["name"],
                shape_only=request.shape_only,
                simulated_study=editor.study["simulated"],
                **{request.mode: cell[0] if count == 1 else cell},
                reached=is_reached,
            )
            if not is_png or opacity is not None:
                edited = edit.rescore(decode(data))
            scored = self.scorer.traits
            measured = pd.Series(edit.changes(edited, scored), scored)
            changes = measured[list(request.moved)].to_numpy()
            if not is_reached:
                near = ", ".join(map("{} {:+.2f}".format, request.moved, changes))
                log.warning(
                    f"{file}: its level is out of this face's reach. The picture is the nearest "
                    f"that was possible, at {near} SD."
                )
            row = [str(file), request.title, *asked, *changes, is_reached, *strengths]
            held = "; ".join(kept_still(measured, request.moved, self.held))
            row += [edit.identity_distance(edited), held, *edited.scores]
            shown = dict(zip(self.columns, row, strict=True))
            yield Made(file, data, shown | {"_cell": cell, "_changes": measured.to_dict()})

    def account(self, made: pd.DataFrame) -> str:
        """Say what each factor changed in these pictures, and return their methods."""
        lines = effects(made, self.request.moved, self.held)
        log.warning("\n".join(lines))
        return " ".join([edit_methods(made, self.request, self.scorer, self.editor), *lines])


def say_shortfall(table: pd.DataFrame) -> None:
    """Say how many of a table's pictures did not reach their level, if any."""
    made = table.dropna(subset="file")
    if short := len(made) - made["reached"].sum():
        log.warning(
            f"{short} of {len(made)} pictures fall short of their level. Ask for a smaller "
            "change, or use `free` to let other traits move. You can also change every face by "
            "the same amount, as with `strength=2`."
        )
