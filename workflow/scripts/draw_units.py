from job_setup import snakemake

from socialcore.common.settings import VisualisationSettings
from socialcore.common.tables import write_table
from socialcore.features.matrix import read_matrix
from socialcore.models.wording import describe_recipe
from socialcore.paper.units import picture_units
from socialcore.report.sections import write_section
from socialcore.report.style import write_picture
from socialcore.report.visualisation import units_section
from socialcore.studies.fitting import make_problem
from socialcore.studies.sample import read_sample
from socialcore.tracking.experiments import units_run, write_record

name = snakemake.wildcards.features
output = snakemake.output
settings = VisualisationSettings(**snakemake.params.settings)
sample = read_sample(snakemake.input)
stored = read_matrix(snakemake.input.matrix)
problem = make_problem(sample, name, {name: stored})
table, drawn = picture_units(
    problem, stored.recipe, list(sample.rated), settings, snakemake.params.device
)
write_table(output.units, table)
for unit, pixels in drawn.items():
    write_picture(output.pictures / f"{unit}.png", pixels, simulated=False)

strips = {t: [drawn[u] for u in rows["unit"]] for t, rows in table.groupby("trait", sort=False)}
section = units_section(name, describe_recipe(stored.recipe), strips, table)
write_section(output.section, section)
write_picture(output.figure, section.panels[0].png, sample.info.simulated)
used = settings.model_dump(include={"units", "steps", "seed"})
write_record(
    output.run, units_run(name, table, used, [output.units, output.figure], output.pictures)
)
