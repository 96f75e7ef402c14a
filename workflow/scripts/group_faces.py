from job_setup import planned_images, snakemake

from socialcore.common.files import read_json, write_json
from socialcore.common.recipe import Recipe
from socialcore.common.tables import read_by_face, read_table, write_table
from socialcore.features.matrix import read_matrix
from socialcore.studies.grouping import group_faces
from socialcore.studies.info import read_info
from socialcore.studies.informed import choose_prior

sample, pairs, notes = group_faces(
    read_info(snakemake.input.info),
    read_by_face(snakemake.input.ratings),
    read_table(snakemake.input.faces),
    planned_images(),
    read_matrix(snakemake.input.descriptors).matrix,
    snakemake.params.seed,
)
write_table(snakemake.output.people, sample.persons.reset_index())
write_table(snakemake.output.folds, sample.persons[[]].assign(fold=sample.folds).reset_index())
write_table(snakemake.output.pairs, pairs)
write_json(snakemake.output.notes, notes)

prior = snakemake.params.prior
recipes = {file.stem: Recipe.from_json(read_json(file)) for file in snakemake.input.recipes}
write_json(snakemake.output.ready, choose_prior(sample, prior, recipes) if prior else {})
