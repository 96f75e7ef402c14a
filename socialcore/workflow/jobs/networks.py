"""Training the Siamese or the landmark network."""

from pathlib import Path
from typing import Any

from socialcore.common.files import read_json, write_json
from socialcore.paper.training_faces import faces_for, usable_photos
from socialcore.report.sections import write_section
from socialcore.studies.folder import StudyFolder
from socialcore.tracking.experiments import RunRecord, training_run, write_record


def find_training_faces(folder: StudyFolder, source: dict[str, Any]) -> None:
    photos = usable_photos(folder, **source)
    write_json(folder.training_photos, {"title": source["title"], "photos": photos})


def train_network(folder: StudyFolder, network: str, trainer: dict[str, Any], device: str) -> None:
    from socialcore.features.devices import choose_device
    from socialcore.features.loading import write_state
    from socialcore.paper.scratch import summarise_training, train_landmarks, train_siamese

    listed, steps, seed = read_json(folder.training_photos), trainer["steps"], trainer["seed"]
    faces, people = faces_for(folder, network, listed["photos"])
    train = train_siamese if network == "siamese" else train_landmarks
    trained = train(faces, people, steps, seed, choose_device(device))
    write_state(folder.weights(network), trained.network.state_dict())
    summary = summarise_training(trained, people, steps, seed)
    write_json(folder.training(network), {"photos": listed["title"], **summary})


def describe_network(
    folder: StudyFolder, network: str, obstacle: str | None, section: Path, record: Path
) -> None:
    from socialcore.report.training import network_section, untrained_section

    if obstacle:
        write_section(section, untrained_section(network, obstacle))
        write_record(record, RunRecord(f"train {network}", {"not_measured": obstacle}))
        return
    own = {row.get(name) for row in read_json(folder.plan)["rows"] for name in ("sha256", "key")}
    shared = sum(photo["sha256"] in own for photo in read_json(folder.training_photos)["photos"])
    summary = read_json(folder.training(network))
    write_section(section, network_section(network, summary, shared))
    write_record(record, training_run(folder, network, summary))
