from dataclasses import replace

import numpy as np
from job_setup import planned_images, snakemake

from socialcore.common.progress import track
from socialcore.common.tables import read_by_face, read_table
from socialcore.stimuli.editing.editor import roles_of, write_editor
from socialcore.stimuli.editing.learn import learn_editor, stand_ins
from socialcore.studies.sample import read_sample

sample = read_sample(snakemake.input)
groups = read_table(snakemake.input.groups, text=["face"]).set_index("face")
scores = next(map(read_by_face, snakemake.input.ready_scores), sample.rated[[]])
rated = sample.rated
images = planned_images()
roles = roles_of(list(rated), sample.info.like)
others = stand_ins(scores, groups).reindex(rated.index)
others = others.drop(columns=[*roles.values(), *rated], errors="ignore")
landmarks = np.stack([face.landmarks for face in images.faces(rated.index)])
faces = track(images.faces(rated.index), "Learning directions", len(rated))
editor = learn_editor(faces, landmarks, rated.join(others), sample.about)
write_editor(snakemake.output.editor, replace(editor, roles=roles | roles_of(list(others))))
