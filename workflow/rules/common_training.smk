# What the rules for trained networks, the sweep and fine-tuning share.

from contextlib import suppress

from socialcore.studies.locate import study_folder
from socialcore.training.photos import lack_of_pairs, list_photos

TRAINING = config["training"]
SWEPT = config["sweep"]["networks"]
BASELINES = ("geometry", "pixels")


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


def sweep_obstacle(wildcards):
    return training_obstacle(wildcards.study, network_to_train(wildcards.features))


def swept_networks(wildcards):
    for name in SWEPT:
        if entry("feature_sets", name).get("kind", "network") != "network":
            raise WorkflowError(f"`sweep.networks` names {name!r}, which is not a network.")
    return [
        *collect(rules.sweep_layers.output, features=dict.fromkeys(SWEPT), **wildcards),
        *collect(rules.score_baseline.output, features=BASELINES, **wildcards),
    ]


def default_to_tune():
    """A network that the run needs anyway, or else the one that can always be trained."""
    sets = {name: entry("feature_sets", name) for name in config["features"]}
    networks = [name for name, recipe in sets.items() if recipe.get("kind", "network") == "network"]
    return networks[0] if networks else "landmark_net_conv3_2"
