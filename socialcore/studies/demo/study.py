"""Write the demo study: drawn faces and simulated ratings."""

import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from sklearn.preprocessing import scale

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.files import atomic, write_bytes, write_text
from socialcore.common.progress import track
from socialcore.common.study_settings import DemoSettings
from socialcore.common.tables import write_table
from socialcore.studies.demo.drawing import FaceParameters, draw_face, sample_face

LOWEST = 1
HIGHEST = 9
SPREAD = 1.3  # standard deviation of a planted trait over faces, in points of the scale

PLANTED: dict[str, dict[str, float]] = {
    "happy": {"smile": 1.0},
    "dominant": {"jaw_width": 1.0, "brow_height": -0.8, "face_width": 0.4},
    "trustworthy": {"smile": 1.0, "brow_height": 0.6, "brow_tilt": 0.4, "jaw_width": -0.4},
    "youthful": {"age": -1.0, "eye_size": 0.6, "chin_length": -0.3},
    "noise": {},
}
NOTICE = "Simulated face, drawn by socialcore. It shows no real person."
README = """\
All of this study is simulated. socialcore drew the faces and generated the ratings (seed {seed}).
No real person is shown or rated anything, and scores on it say nothing about real faces.

images/         {faces} frontal drawings: the rated faces
views/          {views} of each face; the identity is the part of the name before the underscore
ratings.csv     {raters} simulated raters on 1-9, each with their own leniency and noise
groups.csv      a group assigned at random, which stands for no real category, and a simulated age
parameters.csv  what each face was drawn from: age in years, the rest from -1 to 1

Each trait is a made-up weighted sum of standardised parameters:

{traits}
"""


def simulate_ratings(
    parameters: pd.DataFrame, raters: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return every rater's rating of every face on every trait: `face`, `rater`, `trait`, `rating`.

    `parameters` has a `face` column and one column for each field of `FaceParameters`.
    """
    truth = np.column_stack([_planted(parameters, weights) for weights in PLANTED.values()])
    leniency = rng.normal(0.0, 0.6, (raters, 1))
    noisiness = rng.uniform(0.8, 1.8, (raters, 1))
    noise = noisiness * rng.standard_normal((len(parameters), raters, len(PLANTED)))
    felt = (LOWEST + HIGHEST) / 2 + SPREAD * truth[:, None, :] + leniency + noise
    index = pd.MultiIndex.from_product(
        [parameters["face"], [f"simulated{n:02}" for n in range(1, raters + 1)], list(PLANTED)],
        names=["face", "rater", "trait"],
    )
    ratings = felt.round().clip(LOWEST, HIGHEST).astype(int)
    return pd.DataFrame({"rating": ratings.ravel()}, index=index).reset_index()


def _planted(parameters: pd.DataFrame, weights: dict[str, float]) -> Floats:
    """Return the trait without rater noise, (faces,): standardised, or all zero without weights."""
    terms = (w * scale(parameters[name].to_numpy(float)) for name, w in weights.items())
    return np.asarray(scale(sum(terms, np.zeros(len(parameters)))))


def draw_demo(settings: DemoSettings, folder: Path) -> None:
    """Write the study into `folder`, replacing any demo that was drawn there before."""
    face_rng, rater_rng, group_rng = np.random.default_rng(settings.seed).spawn(3)
    digits = max(3, len(str(settings.faces)))
    faces = {f"p{n:0{digits}}": sample_face(face_rng) for n in range(1, settings.faces + 1)}
    _write_pictures(faces, settings.views, folder)

    parameters = pd.DataFrame([{"face": name, **asdict(face)} for name, face in faces.items()])
    groups = group_rng.permutation(np.resize(["A", "B"], len(faces)))
    write_table(folder / "parameters.csv", parameters)
    write_table(folder / "groups.csv", parameters.assign(group=groups)[["face", "group", "age"]])
    write_table(folder / "ratings.csv", simulate_ratings(parameters, settings.raters, rater_rng))
    write_text(folder / "README.txt", README.format(**settings.model_dump(), traits=_formulas()))


def _write_pictures(faces: dict[str, FaceParameters], views: int, folder: Path) -> None:
    stale = {*folder.glob("images/p[0-9]*.png"), *folder.glob("views/p[0-9]*_[0-9]*.png")}
    for name, face in track(faces.items(), "Drawing simulated faces"):
        paths = [folder / "views" / f"{name}_{view}.png" for view in range(views)]
        for view, path in enumerate(paths):
            _write_png(path, draw_face(face, view))
        rated = folder / "images" / f"{name}.png"
        write_bytes(rated, paths[0].read_bytes())
        stale -= {rated, *paths}
    for path in filter(_is_drawing, stale):
        path.unlink()


def _write_png(path: Path, pixels: Pixels) -> None:
    notes = PngInfo()
    notes.add_text("Description", NOTICE)
    with atomic(path) as scratch:
        Image.fromarray(pixels).save(scratch, compress_type=zlib.Z_RLE, pnginfo=notes)


def _is_drawing(path: Path) -> bool:
    """Return whether the file carries the demo's notice. A name is no reason to delete one."""
    return NOTICE.encode() in path.read_bytes()


def _formulas() -> str:
    sums = {
        trait: " ".join(f"{weight:+g} {name}" for name, weight in weights.items())
        for trait, weights in PLANTED.items()
    }
    return "\n".join(f"{trait:<16}{text or 'none: pure noise'}" for trait, text in sums.items())
