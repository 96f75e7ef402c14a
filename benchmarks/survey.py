"""What the survey times: its inputs, and a checkout of socialcore to run them through."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

TRAITS = ["trustworthy", "dominant", "warm", "smart", "attractive"]
# Runs each line that it is sent, and answers with an empty one.
PROMPT = """
import contextlib, sys
for line in sys.stdin:
    with contextlib.redirect_stdout(sys.stderr):
        exec(line)
    print(flush=True)
"""


class Checkout:
    """A clone of socialcore at some commit, run in this environment."""

    def __init__(self, root, log):
        self.log = log
        self.environment = os.environ | {"PYTHONPATH": str(Path(root).absolute())}
        self.environment |= {"MLFLOW_DISABLE_TELEMETRY": "true"}
        self.environment.pop("MLFLOW_TRACKING_URI", None)

    def command(self, folder, line):
        """Run `socialcore LINE` in the folder."""
        done = subprocess.run(
            [sys.executable, "-m", "socialcore", *shlex.split(line)],
            cwd=folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    @contextmanager
    def python(self, folder):
        """Yield a function that runs a line of Python, in one process as a notebook does."""
        with (
            self.log.open("w") as log,
            subprocess.Popen(
                [sys.executable, "-c", PROMPT],
                cwd=folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):

            def run(line):
                print(line, file=process.stdin, flush=True)
                assert process.stdout.readline(), self.log.read_text()[-3000:]

            yield run


def copy_photos(photos, folder):
    folder.mkdir(parents=True)
    for photo in photos:
        shutil.copy(photo, folder)


def enlarge_photos(photos, folder):
    """Write the photos at 12 megapixels, with a sensor's grain, as a camera's JPEG has."""
    folder.mkdir(parents=True)
    grain = np.random.default_rng(0).normal(0, 3, (2900, 4126, 1)).astype(np.int16)
    for photo in photos:
        large = np.asarray(Image.open(photo).resize(grain.shape[1::-1], Image.Resampling.BICUBIC))
        pixels = (large + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / photo.name, quality=92)


def write_study(amfd, folder, faces):
    """Write the first of AMFD's faces as a study, with a config that has all the defaults."""
    table = pd.read_csv(amfd / "ratings.csv").head(faces)
    copy_photos([amfd / "images" / name for name in table["image"]], folder / "photos")
    table[["image", "person", *TRAITS]].to_csv(folder / "ratings.csv", index=False)
    (folder / "config.yaml").write_text(
        "{study: mine, studies: {mine: {images: photos, ratings: ratings.csv, identity: person}}}"
    )


def write_many_traits(amfd, folder, traits):
    """Write a study of 60 faces and simulated traits, whose geometry is quick to fit."""
    write_study(amfd, folder, 60)
    table = pd.read_csv(folder / "ratings.csv")
    mixes = np.random.default_rng(0).dirichlet(np.ones(len(TRAITS)), traits).T
    mixed = (table[TRAITS] @ mixes).round(3).add_prefix("impression_")
    table[["image", "person"]].join(mixed).to_csv(folder / "ratings.csv", index=False)


def write_trials(file, count):
    """Write simulated single ratings: 200 faces, five traits, and as many raters as it takes."""
    trial = np.arange(count)
    table = {
        "rater": trial // 1000,
        "face": trial % 200,
        "trait": np.take(TRAITS, trial // 200 % 5),
    }
    table["rating"] = np.random.default_rng(0).integers(1, 8, count)
    pd.DataFrame(table).to_csv(file, index=False)


def change_a_rating(file):
    """Change the last cell of London's ratings to another point of the scale."""
    text = file.read_text().rstrip()
    file.write_text(text[:-1] + ("4" if text[-1] == "3" else "3") + "\n")
