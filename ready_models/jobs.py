"""Remaking the shipped files from OMI. Each model has a fixed recipe, which no config changes."""

from pathlib import Path

import numpy as np

from ready_models.card import model_card
from ready_models.shipping import fit_shipped, write_shipped
from ready_models.yardstick import are_male, real_adults
from socialcore.common.files import atomic, write_text
from socialcore.common.progress import track
from socialcore.faces.find import open_photo
from socialcore.faces.frame import Face
from socialcore.faces.warp import symmetric
from socialcore.models.file import read_model
from socialcore.stimuli.editing.editor import write_editor
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages
from socialcore.studies.locate import data_root

_GRADIENT_FACES = 40


def make_ready_model(folder: StudyFolder, name: str, device: str, model: Path) -> None:
    write_shipped(model, fit_shipped(folder, name, device), folder, data_root(), device)


def learn_ready_editor(folder: StudyFolder, model: Path, device: str, editor: Path) -> None:
    """Learn on OMI's most frontal unsmiling adults, along the modes of London's faces."""
    from ready_models.gradients import learn_from_gradients, pixel_gradients

    rated, data, ready = folder.rated, data_root(), read_model(model)
    ids = rated.index[rated["age"].between(20, 50) & (rated["happy"] < 50)]
    faces = sorted(StudyImages(folder).faces(ids), key=_asymmetry)[:_GRADIENT_FACES]
    gradients = zip(track(faces, "Gradients"), pixel_gradients(ready, faces, device), strict=True)
    adults = [open_photo(data / file)[1] for file in track(real_adults(data), "Real adults")]
    write_editor(editor, learn_from_gradients(ready, gradients, adults, are_male(data)))


def _asymmetry(face: Face) -> float:
    return float(np.abs(face.landmarks - symmetric(face.landmarks)).mean())


def write_model_card(name: str, model: Path, card: Path) -> None:
    write_text(card, model_card(name, model))


def describe_omi_faces(folder: StudyFolder, descriptors: Path) -> None:
    with atomic(descriptors) as scratch:
        np.save(scratch, folder.matrix_of("dlib_descriptor").astype(np.float16))
