from job_setup import planned_images, snakemake

from socialcore.common.files import write_json
from socialcore.common.tables import read_table, write_table
from socialcore.features.matrix import read_matrix
from socialcore.studies.grouping import group_faces
from socialcore.studies.info import read_info

persons, folds, pairs, notes = group_faces(
    read_info(snakemake.input.info),
    read_table(snakemake.input.faces),
    planned_images(),
    read_matrix(snakemake.input.descriptors).matrix,
    snakemake.params.seed,
)
write_table(snakemake.output.people, persons.reset_index())
write_table(snakemake.output.folds, persons[[]].assign(fold=folds).reset_index())
write_table(snakemake.output.pairs, pairs)
write_json(snakemake.output.notes, notes)
