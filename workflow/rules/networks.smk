from contextlib import suppress

from socialcore.studies.locate import study_folder
from socialcore.training.photos import lack_of_pairs, list_photos

TRAINING = config["training"]
SWEPT = config["sweep"]["networks"]
TRAINED_NAMES = "|".join(name for name, record in NETWORKS.items() if record.trained_here)

_sets = [name for fit in FITS for name in parse_fit(fit, config).feature_sets]
for network in dict.fromkeys(map(network_to_train, _sets + SWEPT * config["paper"])):
    if network:
        SECTIONS.append(f"{WORK}/sections/train-{network}.json")
        RUNS.append(f"{WORK}/runs/train-{network}.json")


@cache
def training_source(study):
    """Which photos the networks learn from. Without folders, they are the study's own."""
    settings = entry("studies", study)
    if TRAINING["images"]:
        title = "the photos of `training.images`"
        return {"title": title, "folders": TRAINING["images"], "identity": TRAINING["identity"]}
    if settings.get("source") == "demo":
        views = str(Path(RESULTS, study, "simulated", "views"))
        return {"title": "the demo's simulated drawings", "folders": [views], "identity": "^(.+)_"}
    london = [str(study_folder("london", config["studies"]["london"].get("folder")))]
    person = r"(\d+)_\d+\.\w+$"
    with suppress(SocialcoreError):  # London is not on this machine
        if not lack_of_pairs(list_photos(london, person).values()):
            title = "the Face Research Lab London Set (DeBruine and Jones 2017)"
            return {"title": title, "folders": london, "identity": person}
    return {"title": "this study's own photos", "folders": [], "identity": None}


def uses_demo_views(study):
    return entry("studies", study).get("source") == "demo" and not TRAINING["images"]


def training_stamp(wildcards):
    """Changes with the training photos. The demo's are a rule's output instead."""
    if uses_demo_views(wildcards.study):
        return ""
    folders = training_source(wildcards.study)["folders"]
    return [study_stamp({"images": folder}) for folder in folders] or planned(wildcards)


def training_obstacle(study, network):
    """Why the network cannot be trained. Only the Siamese one can lack what it needs."""
    source = training_source(study)
    if network != "siamese":
        return None
    if uses_demo_views(study):
        demo = config.get("demo", {})
        return lack_of_pairs([]) if demo.get("views") == 1 else None
    if not source["folders"]:
        return lack_of_pairs(r["identity"] for r in plan_of(study)["rows"] if r["status"] == "ok")
    try:
        return lack_of_pairs(list_photos(source["folders"], source["identity"]).values())
    except SocialcoreError as error:
        raise WorkflowError(str(error)) from None


def trained_files(wildcards):
    if training_obstacle(wildcards.study, wildcards.network):
        return []
    files = [rules.train_network.output.summary, rules.find_training_faces.output.photos]
    return collect(files, **wildcards)


rule find_training_faces:
    input:
        plan=plan_file,
        _views=lambda wildcards: study_files(wildcards) if uses_demo_views(wildcards.study) else [],
    output:
        photos=f"{WORK}/training/photos.json",
    log:
        f"{LOGS}/find_training_faces.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        step=step("training_photos.find_training_faces"),
        title=lambda wildcards: training_source(wildcards.study)["title"],
        folders=lambda wildcards: training_source(wildcards.study)["folders"],
        identity=lambda wildcards: training_source(wildcards.study)["identity"],
        _stamp=training_stamp,
    script:
        "../scripts/run_step.py"


rule train_network:
    input:
        photos=rules.find_training_faces.output.photos,
    output:
        weights=f"{OUT}/networks/{{network}}.safetensors",
        summary=f"{OUT}/networks/{{network}}.json",
    log:
        f"{LOGS}/train_network/{{network}}.log",
    wildcard_constraints:
        network=TRAINED_NAMES,
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        step=step("networks.train_network"),
        name="{network}",
        steps=lambda wildcards: TRAINING["steps"][wildcards.network],
        seed=TRAINING["seed"],
        device=config["device"],
        _code=code_digest("socialcore.features.trained_networks"),
    script:
        "../scripts/run_step.py"


rule describe_network:
    input:
        plan=plan_file,
        trained=trained_files,
    output:
        section=f"{WORK}/sections/train-{{network}}.json",
        record=f"{WORK}/runs/train-{{network}}.json",
    log:
        f"{LOGS}/describe_network/{{network}}.log",
    wildcard_constraints:
        network=TRAINED_NAMES,
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("paper_results.describe_network"),
        name="{network}",
        obstacle=lambda wildcards: training_obstacle(wildcards.study, wildcards.network),
        _images=planned,
    script:
        "../scripts/run_step.py"
