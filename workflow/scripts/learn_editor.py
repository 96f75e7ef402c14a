from job_setup import planned_images, snakemake

from socialcore.common.tables import read_by_face, read_table
from socialcore.stimuli.editing.editor import write_editor
from socialcore.stimuli.editing.learn import learn_from_study
from socialcore.studies.sample import read_sample

sample = read_sample(snakemake.input)
groups = read_table(snakemake.input.groups, text=["face"]).set_index("face")
scores = next(map(read_by_face, snakemake.input.ready_scores), sample.rated[[]])
write_editor(snakemake.output.editor, learn_from_study(sample, planned_images(), scores, groups))
