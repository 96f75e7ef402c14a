# What the rules share. Only Snakemake's own dependencies can be imported here.

import time
from functools import cache

from socialcore.config.code import code_digest
from socialcore.config.names import FUSIONS, SUFFIXES, parse_fit
from socialcore.config.validate import FEATURES_NAME, STUDY_NAME, validate
from socialcore.errors import SocialcoreError
from socialcore.features.catalogue import NETWORKS
from socialcore.features.extractors import module_of
from socialcore.files import read_json
from socialcore.steps.claim import claim
from socialcore.steps.export import export_model
from socialcore.steps.logs import errors_since
from socialcore.studies.locate import data_root, study_stamp
from socialcore.tracking.location import tracking_uri

try:
    validate(config, Path(workflow.basedir, "workflow", "schemas", "config.schema.json"))
except SocialcoreError as error:
    raise WorkflowError(str(error)) from None

STARTED = time.time()
RESULTS = Path(config["results"]).expanduser().as_posix()
OUT = f"{RESULTS}/{{study}}"
WORK = f"{OUT}/work"
LOGS = f"{OUT}/logs"
PLACES = [str(Path.cwd()), str(data_root().resolve())]  # what a study's paths are relative to

GPUS = int(config["device"] == "cuda")
ENV = "../../envs/cpu.yaml"
NETWORK_ENV = "../../envs/cuda.yaml" if GPUS else ENV
# Half the cores, so that two such jobs overlap their imports and single-threaded stretches.
HALF_THE_CORES = max(1, min(8, (workflow.resource_settings.cores or 2) // 2))

# Chosen before any score is seen: the fit that analyses of a single model use.
HEADLINE = "fusion"

# Rule files add to these. Paths hold {study}.
FITS = [*config["features"], HEADLINE, *config["fits"]]
TARGETS = []  # what a plain run builds
SECTIONS = []  # further sections of the report
RUNS = []  # further MLflow runs, as records


wildcard_constraints:
    study=STUDY_NAME,
    other=STUDY_NAME,
    features=f"(?!fusion\\b){FEATURES_NAME}",
    fit=f"fusion-accurate|{FEATURES_NAME}(?:-(?:{'|'.join(SUFFIXES)}))?",
    trait="[A-Za-z0-9_-]+",
    shard=r"\d+",


onstart:
    for name in {job.wildcards.get("study") for job in workflow.dag.needrun_jobs()} - {None}:
        try:
            claim(Path(RESULTS, name))
        except SocialcoreError as error:
            raise WorkflowError(str(error)) from None


onerror:
    for message in errors_since(Path(RESULTS), STARTED):
        print(f"\n{message}", file=sys.stderr)


def step(function):
    """A function of socialcore/steps/, and a fingerprint that reruns it when its code changes."""
    source, _, name = f"socialcore.steps.{function}".rpartition(".")
    return {"function": f"{source}:{name}", "code": code_digest(source)}


def entry(section, name):
    if name not in config[section]:
        raise WorkflowError(f"`{section}` has no {name!r}. It has {', '.join(config[section])}.")
    return dict(sorted(config[section][name].items()))  # or reordering keys would rerun jobs


def each_fit(pattern):
    """An input function: `pattern` for every fit of the run."""
    return lambda wildcards: collect(pattern, study=wildcards.study, fit=dict.fromkeys(FITS))


def each_of(patterns):
    """An input function over a list that later rule files may still add to."""
    return lambda wildcards: collect(patterns, study=wildcards.study)


def study_settings(wildcards):
    settings = entry("studies", wildcards.study)
    if settings.get("source") == "demo":
        return {**settings, "folder": str(Path(RESULTS, wildcards.study, "simulated").absolute())}
    return settings


def is_simulated(wildcards):
    settings = study_settings(wildcards)
    return settings.get("simulated", settings.get("source") == "demo")


def study_files(wildcards):
    if study_settings(wildcards).get("source") == "demo":
        return rules.draw_demo.output.folder
    return checkpoints.fetch_study.get(study=wildcards.study).output.done


def stamp(wildcards):
    """Changes with any file of the study, or its place. The demo's files are a rule's output."""
    settings = study_settings(wildcards)
    return "" if settings.get("source") == "demo" else [study_stamp(settings), *PLACES]


def plan_file(wildcards):
    """The plan is rewritten when any rating changes, so jobs watch `planned` digests instead."""
    return ancient(checkpoints.plan_study.get(study=wildcards.study).output.plan)


@cache
def _read_plan(path, modified):
    return read_json(path)


def plan_of(study):
    path = Path(checkpoints.plan_study.get(study=study).output.plan)
    return _read_plan(path, path.stat().st_mtime_ns)


def planned(wildcards):
    """A digest of the job's shard of images, or of all the study's images and their ids."""
    return plan_of(wildcards.study)["digests"][wildcards.get("shard", "all")]


def each_shard(pattern):
    return lambda wildcards: collect(pattern, shard=plan_of(wildcards.study)["shards"], **wildcards)


def network_to_train(features):
    """The feature set's network, if the workflow has to train it."""
    recipe = entry("feature_sets", features)
    record = NETWORKS.get(recipe.get("network"))
    return (
        recipe["network"] if record and record.trained_here and not recipe.get("weights") else None
    )


def recipe_of(wildcards):
    recipe = entry("feature_sets", wildcards.features)
    if network := network_to_train(wildcards.features):
        return {**recipe, "weights": f"{RESULTS}/{wildcards.study}/networks/{network}.safetensors"}
    return recipe


def is_network(wildcards):
    return recipe_of(wildcards).get("kind", "network") == "network"


def weights_files(wildcards):
    files = [recipe_of(wildcards).get(role) for role in ("weights", "tuned")]
    return [str(Path(file).expanduser()) for file in files if file]


def feature_code(wildcards):
    """A fingerprint of the code that computes this one feature set."""
    recipe = recipe_of(wildcards)
    record = NETWORKS.get(recipe.get("network"))
    builders = [record.builder.partition(":")[0]] if record else []
    kind = module_of(recipe.get("kind", "network"))
    return code_digest("socialcore.features.store", kind, *builders)


def features_for(fits, study):
    sets = [name for fit in fits for name in parse_fit(fit, config).feature_sets]
    return collect(rules.gather_features.output.matrix, study=study, features=dict.fromkeys(sets))


def fit_features(wildcards):
    return features_for([wildcards.fit], wildcards.study)


def transfer_fits():
    """Those whose features can be computed on another study as they are."""
    fits = {fit: parse_fit(fit, config) for fit in [*config["features"], HEADLINE, *config["fits"]]}
    usable = [
        fit
        for fit, (method, sets) in fits.items()
        if method != "finetuned" and not any(map(network_to_train, sets))
    ]
    if not usable:
        raise WorkflowError("`transfer` needs a feature set whose network is not trained here.")
    return usable


def transfer_models(wildcards):
    return collect(rules.fit_models.output.model, study=wildcards.study, fit=transfer_fits())


def transfer_features(wildcards):
    return features_for(transfer_fits(), wildcards.other)


def trait_models(wildcards):
    return collect(
        rules.export_model.output.model,
        study=config["study"],
        fit=dict.fromkeys(FITS),
        trait=plan_of(config["study"])["traits"].values(),
    )


def memory_for(times, base_mb=1500):
    """A job's memory, as a multiple of its inputs' size."""
    return lambda wildcards, input: int(base_mb + times * input.size_mb)
