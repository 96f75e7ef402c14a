# What the rules share. Only Snakemake's own dependencies can be imported here.

import os
import shlex
import time
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

from socialcore.common.config import CACHE as CACHE_NAME, MAPPED_FACES, SCORES
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json, slugs
from socialcore.features.catalogue import NETWORKS
from socialcore.models.methods import fit_names, method_of, preferred
from socialcore.studies.lock import claim, refuse_foreign
from socialcore.tracking.location import tracking_uri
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
# Aligned faces and features, by image content. It only saves time: a job computes what it lacks.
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

# Snakemake does not see imported code, so each rule has its stage's checksum among its params.
CODE = {
    "demo": source_checksum("studies/demo/*"),
    "reading": source_checksum("ratings/*", "studies/*", "models/vocabulary.py"),
    "faces": source_checksum("faces/*", "studies/images.py"),
    "features": source_checksum("features/*", "studies/images.py"),
    "fits": source_checksum("models/**/*", "ready/*.np?", "studies/*"),
    "analysis": source_checksum("studies/analysis/*"),
    "report": source_checksum("report/**/*", "tracking/experiments.py"),
    "editor": source_checksum("stimuli/**/*"),
    "paper": source_checksum("paper/*", "features/*", "models/**/*"),
    "tracking": source_checksum("tracking/*"),
    "scoring": source_checksum(
        "faces/*", "features/*", "models/*", "scoring/*", "workflow/corpus.py"
    ),
}

ANALYSIS = config.get("analysis", {})
SEED = config["evaluation"].get("seed", 0)
PRECISION = os.environ.get("SOCIALCORE_PRECISION")
STARTED = time.time()
GPUS = int(config["device"] == "cuda")
# ./run has built the first environment already, and runs Snakemake in it.
ENV = None if "SOCIALCORE_IN_CPU_ENV" in os.environ else str(ROOT / "envs/cpu.yaml")
NETWORK_ENV = str(ROOT / "envs/cuda.yaml") if GPUS else ENV
CORES = workflow.resource_settings.cores or 1
# Half the cores, so that two such jobs overlap their imports and single-threaded stretches.
HALF_THE_CORES = max(1, min(8, CORES // 2))
if workflow.remote_exec:  # on a cluster's node, the cores are those that this one job asked for
    HALF_THE_CORES = int(os.getenv("SLURM_CPUS_PER_TASK") or CORES)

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


# Studies and their photos. The shards are known once the checkpoint check_study has run.


def of_study(files, study, prefix):
    """Return another study's files, under names that start with `prefix`."""
    return {prefix + name: str(file).replace("{study}", study) for name, file in files.items()}


def demo_drawings(w):
    return [OUT / "simulated"] if RUN.source(w.study) == "demo" else []


def downloaded_study(w):
    omi = RUN.source(w.study) == "omi"
    return [checkpoints.download_study.get(study=w.study).output.listing] if omi else []


def pooled_studies(w):
    groups = (of_study(STUDY, member, f"{member}/") for member in RUN.members(w.study))
    return {name: file for group in groups for name, file in group.items()}


@cache
def read_once(file, modified):
    return read_json(Path(file))


def plan(w):
    file = checkpoints.check_study.get(study=w.study).output.plan
    return read_once(str(file), os.stat(file).st_mtime_ns)


def photo_plan(w):
    """The plan is rewritten when any rating changes, so its readers watch `images_digest`."""
    return ancient(checkpoints.check_study.get(study=w.study).output.plan)


def images_digest(w):
    """Return a digest of the job's shard, or else of all the study's images and their ids."""
    return plan(w)["digests"][w.get("shard", "all")]


def each_shard(pattern):
    return lambda w: expand(pattern, shard=plan(w)["shards"], allow_missing=True)


# Features


def trained_weights(w):
    network = RUN.network_to_train(w.features)
    return [OUT / f"networks/{network}.safetensors"] if network else []


def matrices(study, *fits, folder=OUT):
    return [folder / f"features/{name}.npz" for name in RUN.feature_sets(study, *fits)]


# Fits. Whether a study can have `informed` is known once the checkpoint choose_fits has run.


def ready_choice(w):
    if not preferred(RUN.requested_fits(w.study)):
        return []
    return [checkpoints.choose_fits.get(study=w.study).output.choice]


def fits(w):
    usable = all(read_json(Path(file))["usable"] for file in ready_choice(w))
    return [fit for fit in RUN.requested_fits(w.study) if usable or not method_of(fit).prior]


def headline(w):
    """Return the fit that analyses of one model use. It is chosen before any score is seen."""
    return preferred(fits(w)) or "fusion"


def each_fit(pattern):
    return lambda w: expand(pattern, fit=fits(w), allow_missing=True)


def ready_scores(w):
    return [OUT / "predictions/ready.csv"] if preferred(fits(w)) else []


def pooling_table(w):
    return [OUT / "analysis/pooling.csv"] if RUN.members(w.study) else []


def transfer_fits(w):
    return RUN.transferable(w.study, fits(w))


# The paper's experiments


def why_untrainable(w):
    """Return why the job's network cannot be trained: the Siamese one needs pairs of photos."""
    if (getattr(w, "network", None) or RUN.network_to_train(w.features)) != "siamese":
        return None
    identities = [row["identity"] for row in plan(w)["rows"] if row["status"] == "ok"]
    return RUN.lack_of_pairs(w.study, identities)


def download_attempt(w):
    """Return a value that is new in each run, until the download has succeeded."""
    file = RESULTS / w.study / f"work/downloads/{w.features}.json"
    last = read_json(file) if file.exists() else {}
    return last["attempt"] if "recipe" in last else STARTED


def experiments(w):
    """Return the names of the report's further sections, each of which is an MLflow run too."""
    names = [f"finetune-{features}" for features in RUN.tuned(w.study)]
    names += [f"train-{network}" for network in RUN.trained(w.study)]
    transfers = [f"transfer-{other}" for other in config.get("transfer", {})]
    units = [f"units-{features}" for features in RUN.drawn(w.study)]
    return [*names, "sweep", *transfers, "traits", *units] if config["paper"] else names + transfers


def each_experiment(pattern):
    return lambda w: expand(pattern, experiment=experiments(w), allow_missing=True)


# Folders of photos to score


def fitted_first(w):
    """Return the files of the corpus's model that this run makes, if it is this study's."""
    study = RESULTS / config["study"]
    root = study.resolve()
    source = RUN.corpus_model(w.corpus).resolve()
    if source == root or (source == root.parent and RUN.studies):
        return [study / "metrics.csv", study / "champions.csv"]
    return [study / source.relative_to(root)] if root in source.parents else []


def model_stamp(w):
    """Return a value that changes with a corpus's model. An MLflow URI's is new in each run."""
    if ":/" in str(RUN.corpus_model(w.corpus)):
        return STARTED
    return None if fitted_first(w) else RUN.model_stamp(w.corpus)


def scored_shards(w):
    planned = Path(checkpoints.plan_scores.get(corpus=w.corpus).output.plan)
    return [planned.with_name("scored") / file.name for file in sorted(planned.glob("[!.]*.json"))]


# Resources. They must not wait for a checkpoint, or ask the size of a file that may not exist.


def planned_faces(w):
    file = RESULTS / w.study / "work/plan.json"
    rows = read_once(str(file), file.stat().st_mtime_ns)["rows"] if file.exists() else []
    return sum(row["status"] == "ok" for row in rows)


def memory(base, times_inputs):
    """Return a function that gives megabytes: the `base`, and a multiple of the inputs' size."""

    def megabytes(wildcards, input):
        size = sum(os.path.getsize(file) for file in input if os.path.isfile(file))
        return int(base + times_inputs * size / 2**20)

    return megabytes


def memory_to_fit(wildcards, input):
    """Return the megabytes for a fit. A large study's matrices stay on disk, but not its kernel."""
    faces = planned_faces(wildcards)
    if faces <= MAPPED_FACES:
        return memory(1500, 3)(wildcards, input)
    return max(6000, int(1500 + 12e-6 * faces**2))


def threads_to_extract(w):
    """Return half the cores for a network, or all for a small study's only one."""
    if not RUN.is_network(w.features):
        return 1
    needed = RUN.feature_sets(w.study, *RUN.requested_fits(w.study))
    networks = {w.features, *filter(RUN.is_network, needed)}
    alone = len(networks) == 1 and planned_faces(w) <= config["shard_size"]
    return min(8, CORES) if alone else HALF_THE_CORES


# The default target. Snakemake makes a deleted file again only if a target lists it.


def study_targets(w):
    """Return every file of a study that docs/workflow.md and docs/paper.md list."""
    names = ["report.html", "ratings.csv", "faces.csv", "lookalikes.csv", "contact_sheets"]
    names += ["editor.npz", "metrics.csv", "champions.csv", "work/tracked.json"]
    names += [f"features/{name}.npz" for name in ["dlib_descriptor", *RUN.features(w.study)]]
    files = [OUT / name for name in names] + demo_drawings(w)
    for rule in (rules.analyse_study, rules.trace_learning_curve, rules.write_report):
        files += rule.output
    return files


def fit_targets(w):
    info = read_json(Path(checkpoints.check_study.get(study=w.study).output.info))
    names = ["predictions/{fit}.csv", "models/{fit}.npz"]
    names += [f"models/{{fit}}/{trait}.npz" for trait in slugs(info["traits"]).values()]
    files = each_fit([OUT / name for name in names])(w)
    return files + matrices(w.study, *fits(w)) + ready_scores(w) + pooling_table(w)


def experiment_targets(w):
    trained = [
        n for n in RUN.trained(w.study) if not why_untrainable(wildcards_of(w.study, network=n))
    ]
    outputs = [
        (rules.finetune_network.output, {"features": RUN.tuned(w.study)}),
        (rules.train_network.output, {"network": trained}),
        (rules.draw_units.output, {"features": RUN.drawn(w.study)}),
        (rules.measure_transfer.output, {"other": list(config.get("transfer", {}))}),
    ]
    files = (
        [*rules.compare_networks.output, *rules.portray_traits.output] if config["paper"] else []
    )
    for patterns, values in outputs:
        files += expand(list(map(str, patterns)), **values, allow_missing=True)
    return files


def wildcards_of(study, **others):
    return SimpleNamespace(study=study, **others)


def targets(function):
    """Return an input function that gives these targets of the study to run."""
    return lambda _: [
        str(file).replace("{study}", study)
        for study in RUN.studies
        for file in function(wildcards_of(study))
    ]


def main_targets(_):
    """Return what a plain run is for. The quiet display is told, for its last lines."""
    files = [str(RESULTS / study / "report.html") for study in RUN.studies]
    files += [str(RESULTS / SCORES / f"{corpus}.csv") for corpus in RUN.corpora]
    logger.info("", extra={"default_targets": files})
    return files
