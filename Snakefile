# From rated faces to a registered model of each trait. See README.md.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)  # in a checkout, the library is not installed


configfile: Path(workflow.basedir, "config.yaml")


if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/corpora.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/faces.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/finetune.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/transfer.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/visualisation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/tracking.smk"


rule all:
    default_target: True
    input:
        ask(lambda: [] if CORPORA.replace_study else RUN.missing_trait_models(config["study"])),
        ask(default_targets),
