# What the rules share. Only Snakemake's own dependencies can be imported here.

import gc
import inspect
import os
import time
from contextlib import contextmanager

from socialcore.errors import SocialcoreError
from socialcore.fingerprints import code_digest
from socialcore.workflow.paper import TRAINED, Paper
from socialcore.workflow.run import Run, fit_pattern, step
from socialcore.workflow.validate import FEATURES_NAME, STUDY_NAME, validate
from socialcore.workflow.launcher import launching
from socialcore.workflow.logs import QUIET, errors_since
from socialcore.models.shipped import OMI_FACES, REAL_PHOTOGRAPHS, SHIPPED
from socialcore.results.lock import claim
from socialcore.tracking.bundle import scoring_digest
from socialcore.tracking.location import tracking_uri

gc.set_threshold(200_000)  # fingerprints make many objects, and keep them
script = launching(script)
DISPLAY = None
if QUIET in os.environ and workflow.is_main_process and not workflow.output_settings.dryrun:
    from socialcore.workflow.display import Display

    DISPLAY = Display(workflow, logger)


@contextmanager
def plain_errors():
    try:
        yield
    except SocialcoreError as error:
        raise WorkflowError(str(error)) from None


def ask(question):
    """An input or params function: `question`, given the wildcards that it names."""
    names = inspect.signature(question).parameters
    return plain_errors()(lambda job: question(**{k: v for k, v in job.items() if k in names}))


def each_fit(file):
    return ask(lambda study: [str(file(fit)).format(study=study) for fit in RUN.fits(study)])


def only(section, *keys):
    """The settings that a rule uses, so that changing the others does not rerun it."""
    return {key: value for key, value in config.get(section, {}).items() if key in keys}


def threads_to_extract(study, features):
    """A small study's only network has no other job to share the cores with."""
    if not RUN.is_network(features):
        return 1
    needed = RUN.feature_sets(study, *RUN.requested_fits(study))
    networks = {features, *filter(RUN.is_network, needed)}
    alone = len(networks) == len(RUN.shards(study)) == 1
    return min(8, workflow.resource_settings.cores or 1) if alone else HALF_THE_CORES


with plain_errors():
    validate(config, Path(workflow.basedir, "workflow", "schemas", "config.schema.json"))
    RUN = Run(config, lambda name, study: getattr(checkpoints, name).get(study=study))
    PAPER = Paper(RUN)

OUT = RUN.folder("{study}")
# What a plain run builds.
TARGETS = [OUT.contact_sheets, OUT.metrics, OUT.editor, OUT.report, OUT.tracked]
TARGETS += [OUT.features(name) for name in RUN.features(config["study"])]  # before choose_fits

STARTED = time.time()
# The plan is rewritten when any rating changes, so image jobs watch a digest of their images.
PLAN = ask(lambda study: ancient(RUN.plan_file(study)))
IMAGES = ask(RUN.images)
RATED = [OUT.info, OUT.faces, OUT.ratings, OUT.identities]
ANALYSIS = config.get("analysis", {})
SEED = config["evaluation"].get("seed", 0)
DEVICE = {"device": config["device"], "precision": os.environ.get("SOCIALCORE_PRECISION")}
WORDING = code_digest("socialcore.fits.methods", "socialcore.features.catalogue")
GPUS = int(config["device"] == "cuda")
# ./run has built that environment already, and runs Snakemake in it.
ENV = None if "SOCIALCORE_IN_CPU_ENV" in os.environ else "../../envs/cpu.yaml"
NETWORK_ENV = "../../envs/cuda.yaml" if GPUS else ENV
# Half the cores, so that two such jobs overlap their imports and single-threaded stretches.
HALF_THE_CORES = max(1, min(8, (workflow.resource_settings.cores or 2) // 2))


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


onsuccess:
    if DISPLAY:
        DISPLAY.succeed()


onerror:
    for message in [] if DISPLAY else errors_since(OUT.root.parent, STARTED):
        print(f"\n{message}", file=sys.stderr)
