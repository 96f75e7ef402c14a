"""Training the Siamese or the landmark network."""

from collections import Counter
from pathlib import Path

import numpy as np

from socialcore.errors import SocialcoreError
from socialcore.faces.store import ImageFile
from socialcore.features.backbone import choose_device
from socialcore.files import read_json, write_json
from socialcore.steps.training_photos import training_store
from socialcore.training.landmarks import train_landmarks
from socialcore.training.photos import lack_of_pairs
from socialcore.training.siamese import train_siamese
from socialcore.training.states import write_state

_TRAINERS = {"siamese": train_siamese, "landmark_net": train_landmarks}


def train_network(
    photos: Path, name: str, steps: int, seed: int, device: str, weights: Path, summary: Path
) -> None:
    listed, store = read_json(photos), training_store(photos)
    rows = listed["photos"]
    if name == "siamese":
        counts = Counter(row["person"] for row in rows)
        if reason := lack_of_pairs(counts.elements()):
            raise SocialcoreError(reason)
        rows = [row for row in rows if counts[row["person"]] > 1]
    people = np.unique([row["person"] for row in rows], return_inverse=True)[1]
    faces = (store.face(ImageFile(Path(row["file"]), row["sha256"])) for row in rows)
    trained = _TRAINERS[name](faces, people, steps, seed, choose_device(device))
    write_state(weights, trained.network.state_dict())
    sizes = {"steps": steps, "seed": seed}
    for part, used in trained.split._asdict().items():
        sizes |= {f"{part}_people": len(set(people[used])), f"{part}_photos": len(used)}
    about = {"photos": listed["title"], "sizes": sizes, "scores": trained.scores}
    write_json(summary, about | {"curves": trained.curves})
