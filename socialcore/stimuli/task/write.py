"""Writing a task's folder: the page, its settings, and a copy of each photo for the web."""

import json
import math
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image

from socialcore.errors import SocialcoreError
from socialcore.files import write_text
from socialcore.progress import say, track
from socialcore.ratings import names, vocabulary
from socialcore.stimuli.pictures import (
    AnyPath,
    check_empty,
    list_photos,
    open_image,
    relative_names,
)
from socialcore.stimuli.task import library, wording

ID_PARAMETERS = (
    "participant",
    "PROLIFIC_PID",
    "workerId",
    "id",
    "pid",
    "subject",
    "participant_id",
)
MAX_SIDE = 1200  # pixels: twice the largest that a photo is shown
_SECONDS_A_RATING = 2.5
_HERE = Path(__file__).parent


def write_task(
    photos: AnyPath | Iterable[AnyPath],
    traits: str | Sequence[str],
    output: AnyPath,
    *,
    scale: tuple[int, int] = (1, 7),
    faces_each: int = 120,
    repeats: float = 0.1,
    checks: int = 1,
    consent: str | None = None,
    instructions: str | None = None,
    id_parameter: str | None = None,
    send_to: str | None = None,
    finish_url: str | None = None,
    jspsych: AnyPath | None = None,
) -> pd.DataFrame:
    """Write a rating experiment that runs in a browser. Participants open its `index.html`.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them.
    traits : str or sequence of str
        Each is a block that asks "How … does this face look?"
    output : path
        A new or empty folder.
    scale : (lowest, highest)
        The ratings on offer, within 0 to 10.
    faces_each : int
        The most faces that one participant rates. From more, each gets a random subset.
    repeats : float
        The share of a block's faces that are shown twice.
    checks : int
        Attention checks in each block.
    consent, instructions : str, optional
        Plain text for those pages. The default consent page is a draft for you to replace.
    id_parameter : str, optional
        The name of the participant's id in the URL. By default `participant`, `PROLIFIC_PID`…
    send_to, finish_url : str, optional
        URLs to post the answers to, in place of a CSV download, and to go to at the end.
    jspsych : path, optional
        An npm install of jsPsych to copy, in place of loading it from the web.

    Returns
    -------
    pandas.DataFrame
        A row a photo: `face`, as the answers name it, its `file`, and `image`, its copy.

    Examples
    --------
    >>> faces = socialcore.write_task("photos", ["trustworthy", "dominant"], "task", scale=(1, 9))
    """
    traits = [trait.strip() for trait in ([traits] if isinstance(traits, str) else traits)]
    _check_traits(traits)
    if not 0 <= scale[0] < scale[1] <= 10:
        raise SocialcoreError("The scale must rise, within 0 to 10, so that each answer has a key.")
    if not (faces_each >= 1 and 0 <= repeats <= 1 and checks >= 0):
        raise SocialcoreError("--faces-each is 1 or more, --repeats 0 to 1, --checks 0 or more.")
    for url in filter(None, [send_to, finish_url]):
        if not url.lower().startswith(("https://", "http://", "/", "./")):
            raise SocialcoreError(f"'{url}' must start with https://, http://, / or ./")
    check_empty(output := Path(output))
    modules = library.find_install(Path(jspsych)) if jspsych else None
    faces = {name: file for file, name in relative_names(list_photos(photos)).items()}
    if not faces:
        raise SocialcoreError("There is no image among the paths given.")
    if taken := [name for name in faces if vocabulary.is_check(names.bare(name))]:
        raise SocialcoreError(f"{faces[taken[0]]} would be read as an attention check. Rename it.")
    page = Template((_HERE / "index.html").read_text(encoding="utf-8")).substitute(
        libraries=library.tags(local=bool(modules)),
        consent=wording.as_html(consent) if consent else wording.CONSENT,
        instructions=wording.as_html(instructions) if instructions else wording.INSTRUCTIONS,
    )
    # Built apart, so that a bad photo leaves no half of a task.
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        numbered = enumerate(track(faces.values(), "Copying photos"), start=1)
        images = [_copy_for_the_web(file, folder, number) for number, file in numbered]
        settings = {
            "traits": traits,
            "scale": scale,
            "facesEach": faces_each,
            "repeats": repeats,
            "checks": checks,
            "idParameters": [id_parameter] if id_parameter else ID_PARAMETERS,
            "sendTo": send_to,
            "finishUrl": finish_url,
            "faces": [{"name": n, "image": image} for n, image in zip(faces, images, strict=True)],
        }
        write_text(folder / "settings.js", f"const SETTINGS = {json.dumps(settings, indent=1)};\n")
        write_text(folder / "index.html", page)
        for name in ("task.js", "task.css"):
            shutil.copyfile(_HERE / name, folder / name)
        if modules:
            library.copy_install(modules, folder)
        for file in filter(Path.is_file, folder.rglob("*")):
            (target := output / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    _say_workload(len(faces), min(faces_each, len(faces)), len(traits), repeats)
    return pd.DataFrame({"face": list(faces), "file": map(str, faces.values()), "image": images})


def _check_traits(traits: Sequence[str]) -> None:
    if not all(traits) or not 0 < len(traits) == len(set(map(names.trait_key, traits))):
        raise SocialcoreError("Name each trait, and each only once.")
    for trait in traits:
        if vocabulary.is_check(trait) or names.fold(trait) in ("face", "practice", "example"):
            raise SocialcoreError(f"'{trait}' has a meaning of its own in rating files. Reword it.")


def _copy_for_the_web(file: Path, folder: Path, number: int) -> str:
    """Copy a photo without its name or metadata, which can give away a condition or a place."""
    image = open_image(file)
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    (folder / "images").mkdir(exist_ok=True)
    # One format for all, so that an edited PNG cannot be told from its JPEG neighbours.
    image.save(folder / (name := f"images/{number:04}.jpg"), quality=95, subsampling=0)
    return name


def _say_workload(faces: int, each: int, traits: int, repeats: float) -> None:
    minutes = math.ceil(each * (1 + repeats) * traits * _SECONDS_A_RATING / 60)
    some = f"a random {each:,} of the " if each < faces else ""
    say(f"Each participant rates {some}{faces:,} faces on each trait, in about {minutes} min.")
    if each < faces:
        say(f"For 20 ratings of the average face, recruit {math.ceil(20 * faces / each):,}.")
