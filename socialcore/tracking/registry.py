"""A study's registered models: a version for each fit, under the fit's name as an alias."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import mlflow

from socialcore.common.errors import SocialcoreError
from socialcore.common.version import __version__
from socialcore.tracking.runs import CONTENT_TAG, OUT_OF_DATE_TAG, VERSION_TAG

CHAMPION = "champion"
CODE_TAG = "socialcore.code"
_OUT_OF_DATE = "OUT OF DATE: the study's last run did not have this fit or this trait.\n\n"


class Registry:
    def __init__(self, study: str) -> None:
        """`versions` holds those that this release bundled, so that a fix gets a new version."""
        self.study = study
        self.client = mlflow.MlflowClient()
        self.prefix = f"socialcore-{study}"
        models = mlflow.search_registered_models(filter_string=f"name LIKE '{self.prefix}%'")
        self._models = {model.name: model for model in models}
        self._aliases: dict[str, dict[str, str]] = defaultdict(dict)
        for name, model in self._models.items():
            self._aliases[name] = {alias: str(number) for alias, number in model.aliases.items()}
        versions = mlflow.search_model_versions(filter_string=f"tags.study = '{study}'")
        self.versions = {
            v.tags[CONTENT_TAG]: v for v in versions if v.tags.get(CODE_TAG) == __version__
        }
        self._earlier = versions
        self.runs = {version.run_id for version in versions}
        self._tags = {"study": study, CODE_TAG: __version__, VERSION_TAG: __version__}

    def register(
        self, name: str, logged: Any, tags: dict[str, str], description: str, purpose: str
    ) -> None:
        """Add a version with `description`. A model that is new gets `purpose` as its own."""
        if name not in self._models:
            owner = {"study": self.study, VERSION_TAG: __version__}
            self._models[name] = self.client.create_registered_model(name, owner, purpose)
        if (other := self._models[name].tags.get("study")) != self.study:
            raise SocialcoreError(f"The model {name} belongs to study {other!r}. Rename this one.")
        if self._models[name].tags.get(VERSION_TAG) != __version__:
            self.client.set_registered_model_tag(name, VERSION_TAG, __version__)
        self.versions[tags[CONTENT_TAG]] = self.client.create_model_version(
            name,
            logged.model_uri,
            logged.source_run_id,
            tags=tags | self._tags,
            description=description,
            model_id=logged.model_id,
        )

    def set_alias(self, alias: str, content: str) -> None:
        version = self.versions[content]
        if self._aliases[version.name].get(alias) != str(version.version):
            self.client.set_registered_model_alias(version.name, alias, version.version)
            self._aliases[version.name][alias] = str(version.version)

    def mark_out_of_date(self, current: Collection[str]) -> None:
        """Tag each version that keeps an alias although the last run did not make it."""
        kept = [self.versions[content] for content in current]
        fresh = {(version.name, str(version.version)) for version in kept}
        for version in self._earlier:
            name = version.name
            number = str(version.version)
            text = version.description or ""
            is_fresh = (name, number) in fresh
            marked = OUT_OF_DATE_TAG in version.tags
            if is_fresh and marked:
                self.client.delete_model_version_tag(name, number, OUT_OF_DATE_TAG)
                self.client.update_model_version(name, number, text.removeprefix(_OUT_OF_DATE))
            elif not is_fresh and not marked and number in self._aliases[name].values():
                self.client.set_model_version_tag(name, number, OUT_OF_DATE_TAG, "true")
                self.client.update_model_version(name, number, _OUT_OF_DATE + text)
