"""Learn on OMI's most frontal unsmiling adults, along the modes of London's faces."""

import numpy as np
from job_setup import planned_images, snakemake

from ready_models.gradients import learn_from_gradients, pixel_gradients
from ready_models.yardstick import are_male, real_adults
from socialcore.common.progress import track
from socialcore.faces.find import open_photo
from socialcore.faces.warp import symmetric
from socialcore.models.file import read_model
from socialcore.stimuli.editing.editor import write_editor
from socialcore.studies.locate import data_root
from socialcore.studies.sample import read_sample

rated = read_sample(snakemake.input).rated
ready = read_model(snakemake.input.model)
data = data_root()
ids = rated.index[rated["age"].between(20, 50) & (rated["happy"] < 50)]
faces = sorted(
    planned_images().faces(ids),
    key=lambda face: np.abs(face.landmarks - symmetric(face.landmarks)).mean(),
)[:40]
slopes = pixel_gradients(ready, faces, snakemake.params.device)
gradients = zip(track(faces, "Gradients"), slopes, strict=True)
adults = [open_photo(data / file)[1] for file in track(real_adults(data), "Real adults")]
editor = learn_from_gradients(ready, gradients, adults, are_male(data))
write_editor(snakemake.output.editor, editor)
