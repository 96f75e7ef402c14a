"""A study made of several. Each is standardised within itself, since their scales differ."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import StudySettings
from socialcore.models.vocabulary import stem
from socialcore.ratings.norms import summarise
from socialcore.studies.info import Study, StudyInfo
from socialcore.studies.traits import apply_like

_OF_MEMBERS = ["title", "source", "citation", "adjusted_for_leniency"]


def pool_studies(name: str, settings: StudySettings, members: Sequence[Study]) -> Study:
    """Return one study of all the members' faces, whose ids start with their study's name."""
    names = _common_names(members, settings.like)
    reverse = _reversals(settings.reverse, names)
    parts = [_as_part(member, names[member.info.name], reverse) for member in members]

    def stacked(table: str) -> pd.DataFrame:
        return pd.concat(getattr(part, table) for part in parts)

    means = stacked("means")
    if unknown := set(settings.traits or []) - set(means):
        raise SocialcoreError(
            f"The pool has no trait {unknown.pop()!r}. It has {', '.join(means)}."
        )
    means = means[settings.traits or list(means)]
    # The raters of one study alone would give the whole trait a wrong ceiling.
    with_trials = set(means) - _lacking(parts, "trials")
    with_norms = set(means) - _lacking(parts, "norms") - with_trials
    trials = stacked("trials")
    norms = stacked("norms")
    info = replace(
        _joint_info(name, settings, [part.info for part in parts]),
        traits=list(means),
        notes=_notes(name, list(means), parts, reverse),
        reverse=reverse,
        like={t: like for part in parts for t, like in part.info.like.items() if t in means},
    )
    return Study(
        info,
        stacked("matches").reset_index(drop=True),
        means,
        trials[trials["trait"].isin(with_trials)],
        stacked("groups").reset_index(drop=True),
        {rater: why for part in parts for rater, why in part.dropped_raters.items()},
        norms[norms["trait"].isin(with_norms)],
        stacked("raters").reset_index(drop=True),
    )


def _lacking(parts: Sequence[Study], table: str) -> set[str]:
    """Return the traits of which some study has means, but no rows in this table."""
    return {t for part in parts for t in set(part.means) - set(getattr(part, table)["trait"])}


def _notes(
    name: str, traits: list[str], parts: Sequence[Study], reverse: dict[str, bool]
) -> list[str]:
    """Return where each trait is rated, and which are reversed. The studies must share one."""
    holders = {t: [part.info.name for part in parts if t in part.means] for t in traits}
    if all(len(studies) == 1 for studies in holders.values()):
        raise SocialcoreError(
            f"The studies of the pool {name!r} share no trait ({', '.join(traits)}). Say which are "
            "the same under its `like`, as in `like: {Trust_mean: trustworthy}`."
        )
    notes = [f"'{trait}' is rated in {' and '.join(them)}." for trait, them in holders.items()]
    return notes + [f"The scale of {key} is reversed." for key in reverse if reverse[key]]


def _joint_info(name: str, settings: StudySettings, infos: Sequence[StudyInfo]) -> StudyInfo:
    """Return what holds for the pool because it holds for its members."""
    members = pd.DataFrame(map(vars, infos), dtype=object)
    licences = [f"{i.licence} ({i.title})" for i in infos if i.licence]
    landmarks = [f"{i.landmarks} of {i.name}" for i in infos if i.landmarks]
    info = StudyInfo(
        name,
        settings.title or " and ".join(members["title"]),
        simulated=any(members["simulated"]),
        citation="; ".join(filter(None, members["citation"].unique())) or None,
        licence="; ".join(licences) or None,
        has_identities=any(members["has_identities"]),
        adjusted_for_leniency=all(members["adjusted_for_leniency"]),
        pool=list(members["name"]),
        members=members[_OF_MEMBERS].to_dict("records"),
        templates={str(Path(i.images, f)): tem for i in infos for f, tem in i.templates.items()},
        landmarks=" and ".join(landmarks) or None,
        lookalikes=any(members["lookalikes"]),
        morphs=any(members["morphs"]),
    )
    if settings.lookalikes is None:
        return info
    return replace(info, lookalikes=settings.lookalikes, morphs=settings.lookalikes)


def _common_names(members: Sequence[Study], like: dict[str, str]) -> dict[str, dict[str, str]]:
    """Return what the pool calls each study's traits: as the first study that has them does."""
    by_pool = apply_like([trait for member in members for trait in member.info.traits], like)
    first: dict[str, str] = {}
    names = {}
    for info in (member.info for member in members):
        # A study's own `like` counts here unless it would make one trait of two.
        stems = Counter(stem(info.like.get(trait, trait)) for trait in info.traits)
        liked = {trait: name for trait, name in info.like.items() if stems[stem(name)] == 1}
        wanted = {t: by_pool[t] if by_pool[t] != t else liked.get(t, t) for t in info.traits}
        names[info.name] = {t: first.setdefault(stem(name), name) for t, name in wanted.items()}
        if len(set(names[info.name].values())) < len(wanted):
            raise SocialcoreError(
                f"Two traits of {info.name} would be one in the pool "
                f"({', '.join(wanted.values())}). Give one another name under the pool's `like`."
            )
    return names


def _reversals(reverse: dict[str, bool], names: dict[str, dict[str, str]]) -> dict[str, bool]:
    """Return `reverse` under the pool's names. A trait may also go by its name in its own study."""
    known = {f"{s}/{old}": f"{s}/{name}" for s in names for old, name in names[s].items()}
    known |= {name: name for name in known.values()}
    if unknown := set(reverse) - set(known):
        raise SocialcoreError(f"`reverse` names {unknown.pop()!r}. Choose from {', '.join(known)}.")
    return {known[key]: backwards for key, backwards in reverse.items()}


def _as_part(study: Study, names: dict[str, str], reverse: dict[str, bool]) -> Study:
    """Return the study with its name before every id, and its ratings in its own SDs."""
    prefix = f"{study.info.name}/"
    matches = study.matches.fillna("")
    usable = study.means.loc[matches.loc[matches["status"] == "ok", "face"]]
    signs = [-1 if reverse.get(prefix + names[trait]) else 1 for trait in usable]
    centre = usable.mean()
    spread = usable.std(ddof=0) * signs
    trials = study.trials.astype(dict.fromkeys(("face", "trait", "rater"), "str"))
    trials = trials.assign(
        face=prefix + trials["face"],
        rater=prefix + trials["rater"],
        rating=(trials["rating"] - trials["trait"].map(centre)) / trials["trait"].map(spread),
        trait=trials["trait"].map(names),
    )
    norms = study.norms.astype({"face": "str", "trait": "str", "sd": float, "n": float})
    norms = norms.assign(
        face=prefix + norms["face"],
        sd=norms["sd"] / norms["trait"].map(spread.abs()),
        trait=norms["trait"].map(names),
    )
    norms = norms[~norms["trait"].isin(trials["trait"])]
    if not study.info.adjusted_for_leniency:  # or the SDs would hold noise that the means do not
        norms = pd.concat([norms, summarise(trials)])
    groups = matches[["face"]].merge(study.groups.drop(columns="study", errors="ignore"), "left")
    return Study(
        replace(study.info, like={names[t]: like for t, like in study.info.like.items()}),
        matches.assign(
            face=prefix + matches["face"],
            file=[file and str(Path(study.info.images, file)) for file in matches["file"]],
            identity=[who and prefix + who for who in matches["identity"]],
        ),
        ((study.means - centre) / spread).rename(index=lambda face: prefix + face, columns=names),
        trials,
        groups.assign(face=prefix + groups["face"], study=study.info.name),
        {prefix + rater: why for rater, why in study.dropped_raters.items()},
        norms,
        study.raters.assign(rater=prefix + study.raters["rater"].astype("str")),
    )
