"""What the page asks for by address: a place for each dropped file, and its pictures."""

import io
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from nicegui import app
from PIL import Image
from starlette.requests import ClientDisconnect

import socialcore
from socialcore.app import work

MOST_FILES = 5000
MOST_MEGABYTES = 200
Slot = Literal["score_photos", "study_photos", "ratings", "groups", "faces", "start", "end"]
"""A place on the page that takes files."""
TABLES = ("ratings", "groups")

router = APIRouter()
edit_preview = lru_cache(2)(socialcore.EditPreview)


@router.post("/drop/{slot}")
async def begin_drop(slot: Slot, files: int, has_folder: bool = False) -> None:
    """Choose the folder for a drop. Loose photos join the slot's set, until a job uses it."""
    state = app.storage.general
    folder = state.get(slot)
    is_open = folder in work.folders("photos") and folder not in state.get("used", [])
    is_new = has_folder or not is_open
    if files + len(work.files_in(None if is_new else folder)) > MOST_FILES:
        raise HTTPException(413, f"A set holds at most {MOST_FILES:,} files, so none was added.")
    if is_new:
        state[slot] = work.new_folder("tables" if slot in TABLES else "photos")


@router.put("/drop/{slot}")
async def keep_file(slot: Slot, name: str, request: Request) -> None:
    """Write one file into the slot's folder, a piece at a time."""
    if int(request.headers.get("content-length", 10**15)) > MOST_MEGABYTES * 10**6:
        raise HTTPException(413, f"It is larger than {MOST_MEGABYTES} MB.")
    parts = PureWindowsPath(name)
    if not (folder := app.storage.general.get(slot)):
        raise HTTPException(409, "Its set was put away meanwhile.")
    if parts.anchor or ".." in parts.parts or not name.isprintable():
        raise HTTPException(400, "Its name cannot be used. Rename it.")
    file = Path(folder, name)
    scratch = Path(folder, f".arriving-{id(request)}")
    try:
        if file.exists():
            raise HTTPException(409, "The set has a file of this name already, which is kept.")
        with scratch.open("wb") as stream:
            async for piece in request.stream():
                stream.write(piece)
        file.parent.mkdir(parents=True, exist_ok=True)
        scratch.replace(file)
    except OSError as error:
        raise HTTPException(400, f"It cannot be kept: {error.strerror}.") from None
    except ClientDisconnect:  # the user has cancelled
        pass
    finally:
        scratch.unlink(missing_ok=True)


@router.post("/drop/{slot}/done")
async def end_drop(slot: Slot) -> None:
    """Have the page look at its folders again."""
    app.storage.general["drops"] = app.storage.general.get("drops", 0) + 1


@router.get("/picture")
def picture(file: str, side: int) -> Response:
    """Return a small copy of a photo. A browser could not show HEIC or TIFF by itself."""
    try:
        image = socialcore.open_image(_inside(file))
    except socialcore.SocialcoreError:
        image = Image.new("RGB", (side, side), "#e4e7eb")
    image.thumbnail((side, side))
    return _as_jpeg(image)


@router.get("/preview")
def preview(photo: str, trait: str, model: str, strength: float) -> Response:
    return _as_jpeg(edit_preview(_inside(photo), trait, model).at(strength))


def _inside(file: str) -> str:
    if not Path(file).resolve().is_relative_to(Path.cwd().resolve()):
        raise HTTPException(404)
    return file


def _as_jpeg(image: Image.Image) -> Response:
    image.save(stream := io.BytesIO(), "JPEG", quality=90)
    return Response(stream.getvalue(), media_type="image/jpeg")
