"""Which version has a model's alias `champion`. A new fit has to earn it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd

from socialcore.models.model import FittedModel
from socialcore.studies.analysis.accuracy import paired_leads
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.results import ALL_TRAITS
from socialcore.tracking.dataset import RatedFaces
from socialcore.tracking.holder import Downloads, Holder
from socialcore.tracking.registry import Registry
from socialcore.tracking.runs import CONTENT_TAG, Runs

LEAD = "cv_pearson_vs_champion"
_MET_TAG = "compared_with"
_OUTDATED = "Warning: the ratings or photos have changed since these champions were fitted:"
_WAY_OUT = "`champion:` in the config moves it"
_MOST_TRAITS = 10
_ROUNDING = 5e-5  # by which r can differ between two computations of one fit


class Entry(NamedTuple):
    """A fit of this run, or the ready model beside them."""

    model: FittedModel
    predictions: pd.DataFrame
    standardised: pd.DataFrame | None
    contents: Mapping[str, str]
    """The content key of its run of each trait, and of ALL_TRAITS."""


class Verdict(NamedTuple):
    moves: bool
    words: str
    """What follows "MLflow's champion"."""
    lead: str = ""


@dataclass
class Contest:
    """One run's fits against the champions that the registry holds."""

    registry: Registry
    runs: Runs
    download: Downloads
    entries: Mapping[str, Entry]
    faces: RatedFaces
    data_digest: str
    bootstrap: Bootstrap
    is_named: bool
    """Whether the config names the champion."""
    seed: str | None
    reigning: list[Any] = field(default_factory=list)
    """The versions that stay champion, and are of the study's present data."""
    _said: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def settle(self, trait: str, name: str, fit: str | None) -> None:
        """Decide the alias of the model `name`, for which this run's champion is `fit`."""
        traits = list(self.faces.means) if trait == ALL_TRAITS else [trait]
        version = self.registry.champion(name)
        holder = Holder(version, self.download) if version else None
        valid = holder if holder and self._has_same_data(holder, traits) else None
        leads = self._compare(trait, traits, valid, fit)
        verdict = self._judge(trait, holder, valid is not None, fit, leads)
        if verdict.moves and fit:
            version = self._version(fit, trait)
            self.registry.crown(version)
        elif valid:
            self.reigning.append(version)
        label = "all traits" if trait == ALL_TRAITS else trait
        standing = f"  {label}: {_describe(version)}" if version else f"  {label}"
        self._said[f"MLflow's champion {verdict.words}:"].append(standing + verdict.lead)
        if holder and "data_digest" in version.tags and not (valid or verdict.moves):
            self._said[_OUTDATED].append(standing)

    @property
    def lines(self) -> list[str]:
        """What moved, what stayed and why. Traits that fared alike stand under one sentence."""
        lines = []
        for sentence, traits in self._said.items():
            lines += [sentence, *traits[:_MOST_TRAITS]]
            if rest := traits[_MOST_TRAITS:]:
                lines.append(f"  and {len(rest):,} more")
        return lines

    def _version(self, fit: str, trait: str) -> Any:
        return self.registry.versions[self.entries[fit].contents[trait]]

    def _has_same_data(self, holder: Holder, traits: Sequence[str]) -> bool:
        """Return whether the holder saw these ratings. Leaving a trait out changes no other's."""
        lacks_traits = len(holder.predictions) and not set(traits) <= set(holder.predictions)
        return not lacks_traits and holder.was_fitted_on(self.faces, self.data_digest)

    def _compare(
        self, trait: str, traits: list[str], holder: Holder | None, fit: str | None
    ) -> pd.DataFrame:
        """Log and return each entry's lead over the holder, or without one over `fit`."""
        if holder and len(holder.predictions):
            baseline: Holder | Entry = holder
            met = holder.version
        elif fit and not holder:
            baseline = self.entries[fit]
            met = self._version(fit, trait)
        else:
            return pd.DataFrame()
        # The pooled r is lower, so a fit that only has that is met on its own terms.
        is_pooled = any(side.standardised is None for side in [baseline, *self.entries.values()])
        form = attrgetter("predictions" if is_pooled else "standardised")
        rivals = {name: form(entry) for name, entry in self.entries.items()}
        leads = paired_leads(self.faces.means[traits], rivals, form(baseline), self.bootstrap)
        label = f"{met.tags.get('features')}, version {met.version}"
        for name, lead in leads.dropna().iterrows():
            content = self.entries[name].contents.get(trait, "")
            before = self.runs.tags(content).get(_MET_TAG)
            # A champion's run keeps the lead by which it won.
            if before != label and not (before and content == met.tags.get(CONTENT_TAG)):
                metrics = dict(zip([LEAD, f"{LEAD}_low", f"{LEAD}_high"], lead, strict=True))
                self.runs.add(content, {_MET_TAG: label}, metrics)
        return leads

    def _judge(
        self,
        trait: str,
        holder: Holder | None,
        same_data: bool,
        fit: str | None,
        leads: pd.DataFrame,
    ) -> Verdict:
        """Return the verdict of the first rule that applies."""
        if not fit:
            held = f"stays with {holder.fit}" if holder else "is not set"
            return Verdict(False, f"{held}, since no fit of this run can score a photo")
        if not holder:
            return Verdict(True, f"is now {fit}")
        is_holder = str(self._version(fit, trait).version) == str(holder.version.version)
        move = f"stays with {fit}" if is_holder else f"moved from {holder.fit} to this run's {fit}"
        if self.is_named:
            return Verdict(True, f"{move}, which the config names")
        if self.registry.was_set_by_hand(holder.version):
            return Verdict(False, f"stays with {holder.fit}, where a person put it by hand")
        if is_holder:
            return Verdict(True, f"{move}, which this run also recommends")
        if not same_data:
            grew = holder.was_fitted_on(self.faces, self.data_digest)
            cause = "it has further traits" if grew else "the ratings or photos have changed"
            return Verdict(True, f"{move}, since {cause}")
        return self._judge_on_merit(trait, holder, fit, leads)

    def _judge_on_merit(self, trait: str, holder: Holder, fit: str, leads: pd.DataFrame) -> Verdict:
        stay = f"stays with {holder.fit}, since"
        if fit not in leads.index:
            return Verdict(
                False, f"{stay} the store has lost the predictions to compare ({_WAY_OUT})"
            )
        if trait == ALL_TRAITS and len(holder.predictions.columns) > len(self.faces.means.columns):
            return Verdict(False, f"{stay} this run lacks some of its traits ({_WAY_OUT})")
        lead = "; this run's lead is {:+z.3f} [{:z.3f}, {:z.3f}]".format(*leads.loc[fit])
        rival = f"this run's {fit}"
        if leads.loc[fit, "lead_low"] > _ROUNDING:
            return Verdict(
                True, f"moved from {holder.fit} to {rival}, which is clearly ahead", lead
            )
        model = self.entries[fit].model
        is_newer = int(self._version(fit, trait).version) > int(holder.version.version)
        if is_newer and fit == holder.fit and holder.has_settings_of(model, trait, self.seed):
            return Verdict(True, f"moved to a newer version of {fit}, with the same settings")
        return Verdict(False, f"{stay} {rival} is not clearly ahead", lead)


def _describe(version: Any) -> str:
    r = version.tags.get("cv_pearson")
    return f"version {version.version}" + (f", r = {float(r):z.2f}" if r else "")
