"""Copying the chosen faces' photos, and drawing them on a contact sheet."""

import math
import shutil
from pathlib import Path

import numpy as np

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.progress import track
from socialcore.faces.sheets import draw_sheet
from socialcore.stimuli.pictures import SHEET_FACES, photo_tile, relative_names, save_sheet
from socialcore.stimuli.selection.select import Selection

_TILE = 176


def copy_photos(selection: Selection, folder: Path) -> None:
    """Copy the photos into a subfolder for each group."""
    names = relative_names(_files(selection))
    for (file, name), group in zip(names.items(), selection.faces["group"], strict=True):
        with atomic(folder / group / name) as scratch:
            shutil.copyfile(file, scratch)


def write_sheet(selection: Selection, path: Path) -> None:
    """Draw the whole photos, as raters will see them. Each group starts a row."""
    table, trait = selection.faces.assign(_file=_files(selection)), selection.faces.columns[2]
    groups = table.groupby("group", sort=False)
    count = min(len(table), SHEET_FACES) // len(groups)
    columns = math.ceil(count / math.ceil(count / 10))
    tiles, labels = [], []
    for group, faces in track(groups, "Drawing the sheet"):
        for face, value, file in faces[["face", trait, "_file"]].to_numpy()[:count]:
            tiles.append(photo_tile(file, _TILE))
            labels.append(f"{face}\n{group}: {value:.3g}")
        tiles += [np.full_like(tiles[0], 255)] * (-count % columns)
        labels += [""] * (-count % columns)
    title = f"Chosen by {trait}. A rating or score is raters' impression, not what anyone is like."
    save_sheet(path, draw_sheet(tiles, labels, title, columns))


def _files(selection: Selection) -> list[Path]:
    if unknown := [face for face in selection.faces["face"] if face not in selection.files]:
        raise SocialcoreError(f"'{unknown[0]}' has no known photo. Name its folder in --images.")
    return [selection.files[face] for face in selection.faces["face"]]
