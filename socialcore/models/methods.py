"""One record a method: its name, feature sets, solver and wording. Standard library only."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from socialcore.models.shipped import READY, SHIPPED

if TYPE_CHECKING:
    from socialcore.models.solvers.fit import Solver

ONE_SET = "{features}"
READY_ROW = "ready"
"""Stands beside a study's fits for the scores of the model that `informed` starts from."""


@dataclass(frozen=True)
class Method:
    name: str
    """A fit's name. Where it holds ONE_SET, the method fits the feature set that stands there."""
    solver: "Callable[[], Solver] | None"
    """Imports the solver and returns it. None for a method with a rule of its own."""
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


def _paper() -> "Solver":
    from socialcore.models.solvers.paper import fit_paper

    return fit_paper


def _ridge() -> "Solver":
    from socialcore.models.solvers.ridge import fit_ridge

    return fit_ridge


def _fusion() -> "Solver":
    from socialcore.models.solvers.fusion import fit_fusion

    return fit_fusion


def _shared_fusion() -> "Solver":
    from socialcore.models.solvers.fusion import fit_shared_fusion

    return fit_shared_fusion


def _informed() -> "Solver":
    from socialcore.models.priors import fit_informed

    return fit_informed  # type: ignore[return-value]  # `Problem.fit` adds the prior


_STACK = (
    "a non-negative stack of ridge regressions, fitted to their leave-one-out predictions within "
    "the training faces"
)
# A key, up to any `/`, is the `method` of an MLflow run.
METHODS = {
    "paper": Method(
        ONE_SET,
        _paper,
        "PCA and ridge, as in Song et al.",
        "whitened PCA and ridge regression, with the number of components chosen on validation "
        "faces and the penalty by leave-one-out",
    ),
    "ridge": Method(
        f"{ONE_SET}-ridge",
        _ridge,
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
        _fusion,
        "a stack of feature sets",
        _STACK,
        "features",
        developed_on=("omi",),
    ),
    "fusion/accurate": Method(
        "fusion-accurate",
        _shared_fusion,
        "a stack of feature sets",
        _STACK,
        "accurate_features",
        developed_on=("omi",),
    ),
    "informed": Method(
        "informed",
        _informed,
        "the ready model adjusted to this study's ratings",
        "a Gaussian process with fixed settings, which starts from the scores of a model fitted on "
        "One Million Impressions and learns the rest from this study's ratings",
        developed_on=("london",),
        prior=True,
    ),
}


def key_of(fit: str) -> str:
    """Return a fit's key in METHODS. A whole name comes first: a feature set's can be any word."""
    one_set = ONE_SET + "".join(fit.partition("-")[1:])
    keys = {method.name: key for key, method in METHODS.items()}
    return keys.get(fit) or keys[one_set]


def method_of(fit: str) -> Method:
    return METHODS[key_of(fit)]


def solver_of(fit: str) -> "Solver":
    """Return the solver of a fit whose method has one."""
    return method_of(fit).solver()  # type: ignore[misc]


def feature_sets_of(fit: str, config: Mapping[str, Any]) -> list[str]:
    """Return the names of the feature sets that a fit needs."""
    if prior := prior_of(fit, config["features"]):
        return SHIPPED[prior].feature_sets
    key = method_of(fit).features
    return list(config[key]) if key else [fit.split("-")[0]]


def prior_of(fit: str, features: Collection[str]) -> str | None:
    """Return the shipped model that a fit starts from: the large one only with its network."""
    if not method_of(fit).prior:
        return None
    return READY if "siglip2_large" in features else "ready-2"


def default_fits(features: Sequence[str]) -> list[str]:
    """Return the fits that a study with these feature sets gets without asking."""
    informed = ["informed"] if {"siglip2", "siglip2_large"} & set(features) else []
    return [*features, "fusion", *informed]


def fit_names(feature_sets: Iterable[str]) -> list[str]:
    """Return every fit that can be asked for."""
    names = (m.name.replace(ONE_SET, name) for name in feature_sets for m in METHODS.values())
    return list(dict.fromkeys(names))


def preferred(fits: Iterable[str]) -> str | None:
    """Return the fit that starts from a shipped model, if there is one."""
    return next((fit for fit in fits if method_of(fit).prior), None)
