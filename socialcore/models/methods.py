"""One record a method: its name, feature sets, solver and wording. Standard library only."""

import pkgutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from socialcore.models.shipped import READY, SHIPPED

if TYPE_CHECKING:
    from socialcore.models.solvers.fit import Solver

ONE_SET = "{features}"


@dataclass(frozen=True)
class Method:
    name: str
    """A fit's name. Where it holds ONE_SET, the method fits the feature set that stands there."""
    solver: str | None
    """`module:function`, a regression.fit.Solver. None for a method with a rule of its own."""
    summary: str
    wording: str
    """For a methods paragraph, which goes on with the features."""
    features: str | None = None
    """For the other methods: the config key that lists their feature sets."""
    developed_on: tuple[str, ...] = ()
    """Public studies whose scores guided its design."""
    prior: bool = False
    """Whether it starts from a shipped model, and has that model's features. Such a fit is the
    report's headline, and is champion unless another is clearly ahead."""


_STACK = (
    "a non-negative stack of ridge regressions, fitted to their leave-one-out predictions within "
    "the training faces"
)
# A key, up to any `/`, is the `method` of an MLflow run.
METHODS = {
    "paper": Method(
        ONE_SET,
        "socialcore.models.solvers.paper:fit_paper",
        "PCA and ridge, as in Song et al.",
        "whitened PCA and ridge regression, with the number of components chosen on validation "
        "faces and the penalty by leave-one-out",
    ),
    "ridge": Method(
        f"{ONE_SET}-ridge",
        "socialcore.models.solvers.ridge:fit_ridge",
        "ridge without PCA",
        "ridge regression, with the penalty chosen by leave-one-out",
    ),
    "finetuned": Method(
        f"{ONE_SET}-finetuned",
        None,
        "a fine-tuned network",
        "a network fine-tuned from the PCA and ridge weights, with early stopping",
    ),
    "fusion": Method(
        "fusion",
        "socialcore.models.solvers.fusion:fit_fusion",
        "a stack of feature sets",
        _STACK,
        "features",
        developed_on=("omi",),
    ),
    "fusion/accurate": Method(
        "fusion-accurate",
        "socialcore.models.solvers.fusion:fit_shared_fusion",
        "a stack of feature sets",
        _STACK,
        "accurate_features",
        developed_on=("omi",),
    ),
    "informed": Method(
        "informed",
        "socialcore.models.solvers.informed:fit_informed",
        "the ready model, and what this study adds",
        "a Gaussian process with fixed settings, which starts from the scores of a model fitted on "
        "One Million Impressions and learns the rest from this study's ratings",
        developed_on=("london",),
        prior=True,
    ),
}
READY_ROW = "ready"
"""Stands beside a study's fits for the scores of the model that `informed` starts from."""


def key_of(fit: str) -> str:
    """A fit's key in METHODS. A whole name comes first, since a feature set's can be any word."""
    one_set = ONE_SET + "".join(fit.partition("-")[1:])
    keys = {method.name: key for key, method in METHODS.items()}
    return keys.get(fit) or keys[one_set]


def method_of(fit: str) -> Method:
    return METHODS[key_of(fit)]


def solver_of(fit: str) -> "Solver":
    return pkgutil.resolve_name(str(method_of(fit).solver))  # type: ignore[no-any-return]


def feature_sets_of(fit: str, config: Mapping[str, Any]) -> list[str]:
    """The names of the feature sets that a fit needs."""
    if prior := prior_of(fit, config["features"]):
        return list(SHIPPED[prior].feature_sets)
    key = method_of(fit).features
    return list(config[key]) if key else [fit.split("-")[0]]


def prior_of(fit: str, features: Collection[str]) -> str | None:
    """The shipped model that a fit starts from: the large one only for a study with its network."""
    if not method_of(fit).prior:
        return None
    return READY if "siglip2_large" in features else "ready-2"


def default_fits(features: Sequence[str]) -> list[str]:
    """The fits that a study with these feature sets gets without asking."""
    informed = ["informed"] if {"siglip2", "siglip2_large"} & set(features) else []
    return [*features, "fusion", *informed]


def fit_names(feature_sets: Iterable[str]) -> list[str]:
    """Every fit that can be asked for."""
    names = (m.name.replace(ONE_SET, name) for name in feature_sets for m in METHODS.values())
    return list(dict.fromkeys(names))


def preferred(fits: Iterable[str]) -> str | None:
    """The fit that starts from a shipped model, if there is one."""
    return next((fit for fit in fits if method_of(fit).prior), None)
