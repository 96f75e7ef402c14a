from job_setup import snakemake

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import slugs
from socialcore.models.file import read_model, write_model

model = read_model(snakemake.input.whole)
traits = {slug: trait for trait, slug in slugs(model.traits).items()}
if (slug := snakemake.wildcards.trait) not in traits:
    raise SocialcoreError(f"No trait has {slug}.npz. Choose from {', '.join(traits)}.")
write_model(snakemake.output.model, model.select([traits[slug]]))
