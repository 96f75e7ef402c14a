"""What the paper's experiments add to a run: trained networks, the sweep, pictures of units."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.features.catalogue import NETWORKS, network_of
from socialcore.models.methods import key_of
from socialcore.paper.photos import lack_of_pairs, list_photos
from socialcore.studies.locate import study_folder, study_stamp
from socialcore.workflow.fingerprints import code_digest
from socialcore.workflow.run import Entry, Run

TRAINED = "|".join(name for name, record in NETWORKS.items() if record.trained_here)
BASELINES = ("geometry", "pixels")


@dataclass(eq=False)
class Paper:
    run: Run

    def experiments(self, study: str) -> list[str]:
        """Return the names of the report's further sections, each of which is an MLflow run too."""
        run, config, fits = self.run, self.run.config, self.run.requested_fits(study)
        tuned = run.feature_sets(study, *(fit for fit in fits if key_of(fit) == "finetuned"))
        swept = config["sweep"]["networks"] if config["paper"] else []
        trained = map(run.network_to_train, run.feature_sets(study, *fits) + swept)
        names = [f"finetune-{features}" for features in tuned]
        names += [f"train-{network}" for network in dict.fromkeys(trained) if network]
        transfers = [f"transfer-{other}" for other in config.get("transfer", {})]
        if not config["paper"]:
            return names + transfers
        units = [f"units-{features}" for features in self._features_to_draw(study)]
        return [*names, "sweep", *transfers, "traits", *units]

    def _features_to_draw(self, study: str) -> list[str]:
        """Return a convolutional network, since a transformer's units give only textures."""
        if chosen := self.run.config.get("visualisation", {}).get("features"):
            self.run.entry("feature_sets", chosen)
            return [chosen]
        networks, entries = self.run.networks(study), self.run.config["feature_sets"]
        own = [name for name in networks if network_of(entries[name].get("network")).builder]
        usual = "vgg16_conv5_2" if "vgg16_conv5_2" in own else [*own, "resnet50"][0]
        return [usual] if networks else []

    @cache  # noqa: B019
    def training_photos(self, study: str) -> Entry:
        """Return where the networks' training photos are. No folders means the study's own."""
        training = self.run.config["training"]
        if training["images"]:
            title = "the photos of `training.images`"
            return {"title": title, "folders": training["images"], "identity": training["identity"]}
        if views := [str(folder / "views") for folder in self.demo_views(study)]:
            return {
                "title": "the demo's simulated drawings",
                "folders": views,
                "identity": "^(.+)_",
            }
        london = [str(study_folder("london", self.run.entry("studies", "london").get("folder")))]
        person = r"(\d+)_\d+\.\w+$"
        with suppress(SocialcoreError):  # London is not on this machine
            if not lack_of_pairs(list_photos(london, person).values()):
                title = "the Face Research Lab London Set (DeBruine and Jones 2017)"
                return {"title": title, "folders": london, "identity": person}
        return {"title": "this study's own photos", "folders": [], "identity": None}

    def demo_views(self, study: str) -> list[Path]:
        """Return the demo's drawings, if they are what the networks learn from."""
        used = self.run.is_demo(study) and not self.run.config["training"]["images"]
        return [self.run.folder(study).drawn_study] if used else []

    def photos_stamp(self, study: str) -> object:
        if self.demo_views(study):
            return ""
        stamps = [study_stamp({"images": path}) for path in self.training_photos(study)["folders"]]
        return stamps or self.run.images_digest(study)

    def trainer(self, network: str) -> Entry:
        record, training = NETWORKS[network], self.run.config["training"]
        code = code_digest(str(record.builder))
        return {"steps": training["steps"][network], "seed": training["seed"], "code": code}

    def why_untrainable(self, study: str, network: str | None) -> str | None:
        """Return why the network cannot be trained: the Siamese one needs pairs of photos."""
        if network != "siamese":
            return None
        if self.demo_views(study):
            return lack_of_pairs([]) if self.run.config.get("demo", {}).get("views") == 1 else None
        if (source := self.training_photos(study))["folders"]:
            return lack_of_pairs(list_photos(source["folders"], source["identity"]).values())
        rows = self.run.plan(study)["rows"]
        return lack_of_pairs(row["identity"] for row in rows if row["status"] == "ok")

    def training_summary(self, study: str, network: str) -> list[Path]:
        if self.why_untrainable(study, network):
            return []
        return [self.run.folder(study).training(network)]

    def why_not_swept(self, study: str, features: str) -> str | None:
        return self.why_untrainable(study, self.run.network_to_train(features))

    def sweep_weights(self, study: str, features: str) -> list[Path]:
        return [] if self.why_not_swept(study, features) else self.run.weight_files(study, features)

    def sweep_settings(self, features: str) -> Entry:
        """Return the sweep's settings for this network alone, so that others do not rerun it."""
        sweep = self.run.config["sweep"]
        return {
            **sweep,
            "networks": [features],
            "layers": {features: sweep["layers"].get(features, [])},
        }

    def sweep_files(self, study: str) -> list[Path]:
        folder, names = self.run.folder(study), dict.fromkeys(self.run.config["sweep"]["networks"])
        if others := [name for name in names if not self.run.is_network(name)]:
            raise SocialcoreError(f"`sweep.networks` names {others[0]!r}, which is not a network.")
        return [*map(folder.swept_network, names), *map(folder.swept_baseline, BASELINES)]
