"""A look at what an edit would do, before the long work of making a set."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from socialcore.api.models import load_model
from socialcore.faces.find import open_photo
from socialcore.faces.frame import invert
from socialcore.faces.photo_sets import AnyPath
from socialcore.stimuli.cut import cut, placement
from socialcore.stimuli.editing.edit import PhotoEdit, find_editor
from socialcore.stimuli.editing.render import render

if TYPE_CHECKING:
    from socialcore.scoring.scorer import Scorer

_SIZE = (512, 512)


class EditPreview:
    """One face, to be shown at many strengths of an edit. No network runs, so each is quick.

    `edit_photos` goes less far where the face would no longer be recognised.

    Parameters
    ----------
    photo : path
        Its largest face is shown, upright and from close by.
    trait : str
        The trait to change.
    model : str, path or Scorer, optional
        As for `load_model`.

    Examples
    --------
    >>> socialcore.EditPreview("a.jpg", "trustworthy").at(1.5).show()
    """

    def __init__(self, photo: AnyPath, trait: str, model: "str | Path | Scorer | None" = None):
        scorer = load_model(model)
        whole = find_editor(scorer.file, scorer.model.study)
        pixels, face = open_photo(Path(photo))
        head = cut(pixels, face, _SIZE)
        face = replace(face, to_frame=invert(placement(_SIZE)))
        self._edit = PhotoEdit(head, face, scorer, whole.select([scorer.model.summary(trait).name]))

    def at(self, strength: float) -> Image.Image:
        """Return the head at this strength, in standard deviations of faces.

        At 0 it is the photo's own.
        """
        edit = self._edit
        amounts = edit.within_reach(np.array([float(strength)]))
        edited = render(edit.photo, edit.face, edit.editor, amounts) if strength else edit.photo
        return Image.fromarray(edited)
