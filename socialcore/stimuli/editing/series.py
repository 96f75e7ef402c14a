"""Writing one photo's edits, each marked as edited, and the table of what they achieved."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from socialcore.arrays import Pixels
from socialcore.errors import SocialcoreError
from socialcore.faces.decode import FORMATS, decode
from socialcore.faces.find import open_photo
from socialcore.files import atomic
from socialcore.progress import say
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.cut import SIDES, cut
from socialcore.stimuli.editing.edit import SAME_PERSON, PhotoEdit, Scored
from socialcore.stimuli.editing.editor import Editor
from socialcore.stimuli.editing.render import render
from socialcore.stimuli.editing.search import Attempt, reached, strength

MAX_BY = 3.0
_MIN_FREEDOM = 0.02  # the least variance that a combination of the traits may have
MARK = "Edited by socialcore: this face has been altered."
_OWN_COLUMNS = ("file", "trait", "by", "achieved", "reached", "strength", "identity_distance")


@dataclass(frozen=True)
class Request:
    """The edits to make of each photo."""

    traits: Sequence[str]
    """The one to move, then those to hold."""
    by: Sequence[float]
    even_steps: int | None = None
    """Divide as much of ±`by[0]` as the face allows, in place of going to each of `by`."""
    size: tuple[int, int] | None = None
    shape_only: bool = False
    max_distance: float = SAME_PERSON

    def __post_init__(self) -> None:
        if self.even_steps is not None and (self.even_steps < 2 or len(self.by) > 1):
            raise SocialcoreError("--steps takes 2 or more, and at most one --by.")
        if not all(abs(by) <= MAX_BY for by in self.by):
            raise SocialcoreError(f"--by is in SD of the trait, from -{MAX_BY:g} to {MAX_BY:g}.")
        if self.size and not all(SIDES[0] <= side <= SIDES[1] for side in self.size):
            raise SocialcoreError(f"Each side of --size is from {SIDES[0]} to {SIDES[1]} pixels.")
        if self.traits[0] in self.traits[1:]:
            raise SocialcoreError(f"{self.traits[0]!r} cannot be both moved and held.")

    def files(self, output: Path) -> dict[Path, float]:
        """Name each step's file: `output` for one `by`, me_-1.png for several, else me_1.png."""
        if count := self.even_steps:
            steps: dict[str, float] = {f"{n:0{len(str(count))}}": n for n in range(1, count + 1)}
        elif len(self.by) == 1:
            return {output: self.by[0]}
        else:
            steps = {f"{by + 0:+.3g}": by for by in sorted(self.by)}
        return {output.with_stem(f"{output.stem}_{name}"): by for name, by in steps.items()}


def make_request(
    scorer: Scorer,
    editor: Editor,
    trait: str,
    by: Sequence[float],
    steps: int | None,
    hold: Sequence[str],
    **options: Any,
) -> Request:
    """Check a user's options against the model and editor. `options` are the rest of `Request`."""
    moved, *held = (scorer.model.summary(name).name for name in [trait, *hold])
    by = [float(step) for step in by] or [MAX_BY if steps else 1.0]
    request = Request([moved, *dict.fromkeys(held)], by, steps, **options)
    if np.linalg.eigvalsh(editor.select(request.traits).correlations)[0] < _MIN_FREEDOM:
        raise SocialcoreError(
            f"The study's ratings of {', '.join(request.traits)} go together too closely to be "
            "moved apart. Hold fewer traits."
        )
    return request


def columns(scorer: Scorer) -> list[str]:
    taken = (*_OWN_COLUMNS, "source", "status")
    return [*_OWN_COLUMNS, *(f"{t} (trait)" if t in taken else t for t in scorer.traits)]


def write_series(
    photo: Path, output: Path, request: Request, scorer: Scorer, editor: Editor
) -> Iterator[list[Any]]:
    """Write `request.files(output)`, and yield a row of `columns` for each file as written."""
    pixels, face = open_photo(photo)
    opacity = _opacity(photo) if output.suffix.lower() == ".png" else None
    if request.size:
        opacity = None if opacity is None else cut(opacity, face, request.size)[0]
        pixels, filled = cut(pixels, face, request.size)
        if filled > 0.01:
            say(f"{photo}: {filled:.0%} of the cut lies outside the photo, and is filled in plain.")
        face = open_photo(pixels)[1]
    editor = editor.select(request.traits)
    shape_alone = replace(editor, appearances=np.zeros_like(editor.appearances))
    editor = shape_alone if request.shape_only else editor
    edit = PhotoEdit(pixels, face, scorer, editor, request.max_distance)
    traits, files, kept = request.traits, request.files(output), _density(photo)
    trait, *held = traits
    edits: Iterable[tuple[float, Attempt[Scored]]]
    if request.even_steps:
        edits = edit.even_steps(request.even_steps, request.by[0])
        _say_range(photo, trait, [attempt.changes[0] for _, attempt in edits])
    else:
        edits = ((by, edit.move(by)) for by in files.values())
    how = {"held": held, "shape_only": request.shape_only, "study": editor.study["name"]}
    how["simulated_study"] = editor.study["simulated"]
    for file, (by, (amounts, _, _, edited)) in zip(files, edits, strict=True):
        picture = edited.pixels
        if opacity is not None:  # a cut-out's edge moves with the jaw
            picture = _off_white(picture, render(opacity, face, shape_alone, amounts)[..., :1])
        _save(file, picture, {"trait": trait, "by": round(by, 6)} | how, kept)
        if file.suffix.lower() != ".png" or opacity is not None:
            edited = edit.rescore(decode(file))
        changes, distance = edit.changes(edited), edit.identity_distance(edited)
        # The search's tolerance, and a little for what JPEG does to a score.
        if not (close := reached(changes, by, slack=1.5)):
            moved = ", ".join(f"{t} {c:+.2f}" for t, c in zip(traits, changes, strict=True))
            say(f"{file}: the nearest that this face comes to {by:+.3g} is {moved}.")
        if distance > edit.max_distance:
            say(f"{file}: its identity distance, {distance:.3f}, is over {edit.max_distance:g}.")
        size, scores = strength(amounts, editor.correlations), edited.scores.tolist()
        yield [str(file), trait, by, float(changes[0]), close, size, distance, *scores]


def _say_range(photo: Path, trait: str, changes: Sequence[float]) -> None:
    gaps = np.diff(changes)
    uneven = " Its steps are uneven: ask for fewer." if gaps.min() < gaps.mean() / 2 else ""
    say(f"{photo}: {trait} runs from {changes[0]:+.2f} to {changes[-1]:+.2f} SD.{uneven}")


def _density(photo: Path) -> dict[str, Any]:
    """Read the metadata to keep. The rest could hold a place, or an unedited thumbnail."""
    with Image.open(photo, formats=FORMATS) as image:
        return {"dpi": image.info["dpi"]} if image.info.get("dpi") else {}


def _opacity(photo: Path) -> Pixels | None:
    """Return the upright photo's alpha channel as a grey RGB picture, if it has one."""
    with Image.open(photo, formats=FORMATS) as image:
        if not image.has_transparency_data:
            return None
        alpha = ImageOps.exif_transpose(image).convert("RGBA").getchannel("A")
        return np.asarray(alpha.convert("RGB"))


def _off_white(pixels: Pixels, alpha: Pixels) -> Pixels:
    """Return the RGBA picture that gives these pixels when it is laid on white."""
    colours = 255 - (255.0 - pixels) * 255 / alpha.clip(1)
    return np.dstack([colours.round().clip(0, 255).astype(np.uint8), alpha])


def _save(file: Path, pixels: Pixels, how: Mapping[str, object], kept: Mapping[str, Any]) -> None:
    description = f"{MARK} {json.dumps(how)}"
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.ImageDescription], exif[ExifTags.Base.Software] = description, "socialcore"
    text.add_text("Description", description)
    text.add_text("Software", "socialcore")
    with atomic(file) as scratch:
        jpeg: dict[str, Any] = {"quality": 98, "subsampling": 0, "comment": description}
        Image.fromarray(pixels).save(scratch, exif=exif, pnginfo=text, **jpeg, **kept)
