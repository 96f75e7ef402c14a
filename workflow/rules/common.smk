# What the rules share. Only Snakemake's own dependencies can be imported here.

import json
import os
import shlex
from contextlib import contextmanager

from socialcore.common.config import CACHE as CACHE_NAME, SCORES
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.features.catalogue import NETWORKS
from socialcore.models.methods import fit_names, method_of
from socialcore.studies.lock import claim, refuse_foreign
from socialcore.workflow.config import checked_config
from socialcore.workflow.run import Run, source_checksum


@contextmanager
def plain_errors():
    """Show a SocialcoreError as a message, without a traceback."""
    try:
        yield
    except SocialcoreError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    config = checked_config(config)
    RUN = Run(config)
    RESULTS = Path(config["results"]).expanduser()
    for name in RUN.studies:
        refuse_foreign(RESULTS / name)

OUT = RESULTS / "{study}"
# Aligned faces and features, by image content. It only saves time: a job with the param `cache`
# computes what it lacks there from the photos in the plan, and adds that to it.
CACHE = str(RESULTS / CACHE_NAME)

# A study's ratings, matched to its photos. check_study writes them.
STUDY = {
    "info": OUT / "work/study.json",
    "ratings": OUT / "ratings.csv",
    "matches": OUT / "work/matches.csv",
    "trials": OUT / "work/trials.parquet",
    "norms": OUT / "work/norms.csv",
    "groups": OUT / "work/groups.csv",
    "raters": OUT / "work/raters.csv",
    "dropped_raters": OUT / "work/dropped_raters.csv",
}
# The study as a fit sees it: the faces in use, their mean ratings, who is who, and the folds.
SAMPLE = {
    "info": OUT / "work/study.json",
    "ratings": OUT / "ratings.csv",
    "plan": OUT / "work/plan.json",
    "faces": OUT / "faces.csv",
    "people": OUT / "work/people.csv",
    "folds": OUT / "work/folds.csv",
}

# Snakemake does not see imported code, so each rule has its stage's checksum as the param `code`.
# Like `digest`, `stamp` and `precision`, that param is there to rerun the job when it changes.
FACES = ["faces/*", "studies/images.py"]
FITS = [*FACES, "features/*", "models/**/*", "ready/*.np?", "studies/*"]
CODE = {
    "demo": source_checksum("studies/demo/*"),
    "reading": source_checksum(
        "ratings/*", "studies/*", "faces/lineage.py", "models/vocabulary.py"
    ),
    "faces": source_checksum(*FACES),
    "features": source_checksum(*FACES, "features/*"),
    "fits": source_checksum(*FITS),
    "analysis": source_checksum(*FITS, "studies/analysis/*"),
    "editor": source_checksum(*FITS, "stimuli/**/*"),
    "paper": source_checksum(*FITS, "paper/*"),
    "report": source_checksum(*FITS, "studies/analysis/*", "paper/*", "report/**/*", "tracking/*"),
    "scoring": source_checksum(*FITS, "scoring/*", "workflow/corpus.py"),
}

ANALYSIS = config.get("analysis", {})
SEED = config["evaluation"].get("seed", 0)
DEVICE = {"device": config["device"], "precision": os.environ.get("SOCIALCORE_PRECISION")}
GPUS = int(config["device"] == "cuda")
# ./run has built the first environment already, and runs Snakemake in it.
ENV = None if "SOCIALCORE_IN_CPU_ENV" in os.environ else str(ROOT / "envs/cpu.yaml")
NETWORK_ENV = str(ROOT / "envs/cuda.yaml") if GPUS else ENV
CORES = workflow.resource_settings.cores or 1
MOST_CORES = min(8, CORES)
# Half the cores, so that two such jobs overlap their imports and single-threaded stretches.
HALF_THE_CORES = max(1, min(8, CORES // 2))
if workflow.remote_exec:  # on a cluster's node, the cores are those that this one job asked for
    MOST_CORES = HALF_THE_CORES = int(os.getenv("SLURM_CPUS_PER_TASK") or CORES)

if " " in sys.executable:  # which Snakemake hands to the shell unquoted
    starter = Path(".snakemake/python")
    starter.parent.mkdir(exist_ok=True)
    starter.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    starter.chmod(0o755)
    sys.executable = str(starter)


wildcard_constraints:
    study="|".join(config["studies"]),
    other="|".join(config["studies"]),
    features="|".join(config["feature_sets"]),
    fit="|".join(fit_names(config["feature_sets"])),
    network="|".join(name for name, record in NETWORKS.items() if record.trained_here),
    corpus="|".join(RUN.corpora) or "$^",
    trait="[A-Za-z0-9_-]+",
    shard="[0-9a-f-]+",


onstart:
    jobs = [job for job in workflow.dag.needrun_jobs() if job.wildcards]
    with plain_errors():
        for name in {job.wildcards.get("study", SCORES) for job in jobs}:
            claim(RESULTS / name)


onsuccess:
    for job in workflow.dag.finished_jobs:
        if job.rule.name == "track_fits" and not workflow.touch:
            lines = read_json(Path(job.output.listing))["last_lines"]
            logger.info("\n".join(lines), extra={"last_lines": True})
