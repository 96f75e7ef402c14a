"""A look before the long work: at how a study is read, and at what an edit would do."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from socialcore.api.models import load_model
from socialcore.common.messages import listed
from socialcore.faces.find import open_photo
from socialcore.faces.frame import invert
from socialcore.faces.photo_sets import AnyPath
from socialcore.stimuli.cut import cut, placement
from socialcore.stimuli.editing.edit import PhotoEdit, find_editor
from socialcore.stimuli.editing.render import render
from socialcore.studies.info import Study
from socialcore.studies.study import given_study, load_study

if TYPE_CHECKING:
    from socialcore.scoring.scorer import Scorer

_MOST_TRAITS = 10
_SIZE = (512, 512)


class StudyPreview(NamedTuple):
    summary: str
    traits: list[str]


def preview_study(images: str | Path, ratings: str | Path, **keys: Any) -> StudyPreview:
    """Read a study as `fit` would, without opening a photo.

    Parameters
    ----------
    images, ratings, **keys
        As for `fit`.

    Returns
    -------
    summary : str
        Lines on the columns' roles, the faces that have a photo, the raters and the traits.
    traits : list of str

    Examples
    --------
    >>> print(socialcore.preview_study("faces/", "ratings.csv").summary)
    """
    study = load_study("mine", *given_study(images, ratings, keys))
    return StudyPreview(_summary(study), study.info.traits)


def _summary(study: Study) -> str:
    used = study.matches[study.matches["status"] == "ok"]
    means = study.means.loc[used["face"]]
    face, file = used.iloc[0][["face", "file"]]
    lines = ["The ratings are read as:"]
    lines += [f"  {role}: {columns}" for role, columns in study.info.reading.items()]
    lines.append(f"{len(used):,} faces have a rating and an image: '{face}' is {file}, and so on.")
    if len(study.trials):
        raters = study.trials["rater"].nunique()
        lines.append(f"{raters:,} raters gave {len(study.trials):,} ratings.")
    for trait, values in means.iloc[:, :_MOST_TRAITS].items():
        lines.append(f"Trait '{trait}': means from {values.min():.3g} to {values.max():.3g}.")
    if more := list(means)[_MOST_TRAITS:]:
        lines.append(f"Further traits: {listed(more)}.")
    return "\n".join(lines + study.info.notes)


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
