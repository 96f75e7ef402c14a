from job_setup import snakemake

from ready_models.card import model_card
from socialcore.common.files import write_text

write_text(snakemake.output.card, model_card(snakemake.wildcards.name, snakemake.input.model))
