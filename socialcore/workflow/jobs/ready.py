"""Remaking the shipped files from OMI. Each model has a fixed recipe, which no config changes."""

from pathlib import Path

import numpy as np

from socialcore.files import atomic, write_text
from socialcore.fits.card import model_card
from socialcore.results.folder import StudyFolder
from socialcore.results.shipping import fit_shipped, write_shipped
from socialcore.studies.locate import data_root


def make_ready_model(folder: StudyFolder, name: str, device: str, model: Path) -> None:
    write_shipped(model, fit_shipped(folder, name, device), folder, data_root(), device)


def write_model_card(name: str, model: Path, card: Path) -> None:
    write_text(card, model_card(name, model))


def describe_omi_faces(folder: StudyFolder, descriptors: Path) -> None:
    with atomic(descriptors) as scratch:
        np.save(scratch, folder.matrix_of("dlib_descriptor").astype(np.float16))
