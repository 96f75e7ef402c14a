from pathlib import Path

from job_setup import snakemake

from socialcore.common.files import read_json, write_json
from socialcore.faces.store import FaceStore
from socialcore.features.devices import choose_device
from socialcore.features.loading import write_state
from socialcore.paper.scratch import summarise_training, train_landmarks, train_siamese
from socialcore.paper.training_faces import faces_for

network = snakemake.wildcards.network
params = snakemake.params
listing = read_json(snakemake.input.photos)
faces, people = faces_for(FaceStore(Path(params.cache)), network, listing["photos"])
train = train_siamese if network == "siamese" else train_landmarks
trained = train(faces, people, params.steps, params.seed, choose_device(params.device))
write_state(snakemake.output.weights, trained.network.state_dict())
summary = summarise_training(trained, people, params.steps, params.seed)
write_json(snakemake.output.summary, {"photos": listing["title"], **summary})
