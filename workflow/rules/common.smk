# What the rules share. Only Snakemake's own dependencies can be imported here.

import gc
import inspect
import os
from contextlib import contextmanager

from socialcore.common.config import MAPPED_FACES
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.workflow.fingerprints import code_digest
from socialcore.workflow.paper import TRAINED, Paper
from socialcore.workflow.run import Run, fit_pattern, step
from socialcore.workflow.validate import FEATURES_NAME, STUDY_NAME, validate
from socialcore.workflow.commands import job_command
from socialcore.models.shipped import OMI_FACES, REAL_PHOTOGRAPHS, SHIPPED
from socialcore.studies.lock import claim
from socialcore.tracking.location import tracking_uri

gc.set_threshold(200_000)  # fingerprints make many objects, and keep them


@contextmanager
def plain_errors():
    """Show a SocialcoreError as a message, without a traceback."""
    try:
        yield
    except SocialcoreError as error:
        raise WorkflowError(str(error)) from None


def ask(question):
    """Return an input or params function that calls `question` with the wildcards it names."""
    names = inspect.signature(question).parameters
    return plain_errors()(lambda job: question(**{k: v for k, v in job.items() if k in names}))


def each_fit(file):
    """Return an input function that gives this file for each of the study's fits."""
    return ask(lambda study: [str(file(fit)).format(study=study) for fit in RUN.fits(study)])


def default_targets():
    """Return the files of a plain run, and tell the logger plugin, for the run's last lines."""
    files = collect(TARGETS, study=[] if CORPORA.replace_study else config["study"])
    files += collect(OUT.corpus("{corpus}"), study=SCORES, corpus=CORPORA.names)
    logger.info("", extra={"default_targets": files})
    return files


def config_keys(section, *keys):
    """Return the settings that a rule uses, so that changing the others does not rerun it."""
    return {key: value for key, value in config.get(section, {}).items() if key in keys}


def threads_to_extract(study, features):
    """Return half the cores for a network, or all for a small study's only one."""
    if not RUN.is_network(features):
        return 1
    needed = RUN.feature_sets(study, *RUN.requested_fits(study))
    networks = {features, *filter(RUN.is_network, needed)}
    alone = len(networks) == len(RUN.shard_files(study)) == 1
    return min(8, workflow.resource_settings.cores or 1) if alone else HALF_THE_CORES


def megabytes(files):
    """Return the size of those files that exist. In a dry run, some do not."""
    return sum(os.path.getsize(file) for file in files if os.path.exists(file)) / 2**20


def memory_to_fit(wildcards, input):
    """Return the megabytes for a fit. A large study's matrices stay on disk, but not its kernel."""
    plan = RUN.folder(wildcards.study).plan
    rows = read_json(plan)["rows"] if plan.exists() else []
    faces = sum(row["status"] == "ok" for row in rows)
    if faces <= MAPPED_FACES:
        return int(1500 + 3 * megabytes(input))
    return max(6000, int(1500 + 12e-6 * faces**2))


with plain_errors():
    validate(config, Path(workflow.basedir, "workflow", "schemas", "config.schema.json"))
    RUN = Run(config, lambda name, study: getattr(checkpoints, name).get(study=study))
    PAPER = Paper(RUN)

OUT = RUN.folder("{study}")
RESULTS = OUT.root.parent
# What a plain run builds.
TARGETS = [OUT.contact_sheets, OUT.metrics, OUT.editor, OUT.report, OUT.tracked]
TARGETS += [OUT.features(name) for name in RUN.features(config["study"])]  # before choose_fits

# The plan is rewritten when any rating changes, so image jobs watch a digest of their images.
PLAN = ask(lambda study: ancient(RUN.plan_file(study)))
IMAGES = ask(RUN.images_digest)
RATED = [OUT.info, OUT.faces, OUT.ratings, OUT.identities]
ANALYSIS = config.get("analysis", {})
SEED = config["evaluation"].get("seed", 0)
DEVICE = {"device": config["device"], "precision": os.environ.get("SOCIALCORE_PRECISION")}
# The methods' and networks' descriptions, which the report and the cards quote.
WORDING = code_digest("socialcore.models.methods", "socialcore.features.catalogue")
GPUS = int(config["device"] == "cuda")
# ./run has built that environment already, and runs Snakemake in it.
ENV = None if "SOCIALCORE_IN_CPU_ENV" in os.environ else "../../envs/cpu.yaml"
NETWORK_ENV = "../../envs/cuda.yaml" if GPUS else ENV
# Half the cores, so that two such jobs overlap their imports and single-threaded stretches.
HALF_THE_CORES = max(1, min(8, (workflow.resource_settings.cores or 2) // 2))
if workflow.remote_exec:  # on a cluster's node, the cores are those that this one job asked for
    HALF_THE_CORES = int(os.getenv("SLURM_CPUS_PER_TASK") or workflow.resource_settings.cores or 1)


wildcard_constraints:
    study=STUDY_NAME,
    other=STUDY_NAME,
    features=FEATURES_NAME,
    network=TRAINED,
    fit=fit_pattern(),
    trait="[A-Za-z0-9_-]+",
    shard=r"\d+",


onstart:
    for name in {job.wildcards.get("study") for job in workflow.dag.needrun_jobs()} - {None}:
        with plain_errors():
            claim(RUN.folder(name))
