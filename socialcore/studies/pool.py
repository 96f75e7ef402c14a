"""A study made of several. Each is standardised within itself, since their scales differ."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import StudySettings
from socialcore.ratings.norms import summarise
from socialcore.studies.info import StudyInfo
from socialcore.studies.study import Study
from socialcore.studies.traits import apply_like, stem

_OF_MEMBERS = ("title", "source", "citation", "adjusted_for_leniency")


def pool_studies(name: str, settings: StudySettings, members: Sequence[Study]) -> Study:
    names = _common_names(members, settings.like)
    reverse = _reversals(settings.reverse, names)
    parts = [_as_part(member, names[member.info.name], reverse) for member in members]
    means = pd.concat(part.means for part in parts)
    if unknown := set(settings.traits or []) - set(means):
        raise SocialcoreError(
            f"The pool has no trait {unknown.pop()!r}. It has {', '.join(means)}."
        )
    means = means[settings.traits or list(means)]
    holders = {t: [part.info.name for part in parts if t in part.means] for t in means}
    if all(len(studies) == 1 for studies in holders.values()):
        raise SocialcoreError(
            f"The studies of the pool {name!r} share no trait ({', '.join(means)}). Say which are "
            "the same under its `like`, as in `like: {Trust_mean: trustworthy}`."
        )
    # The raters of one study alone would give the whole trait a wrong ceiling.
    lacking = {t for part in parts for t in set(part.means) - set(part.trials["trait"])}
    trials = pd.concat(part.trials for part in parts)
    unknown = {t for part in parts for t in set(part.means) - set(part.norms["trait"])}
    norms = pd.concat(part.norms for part in parts)
    infos = [member.info for member in members]
    liked = {names[i.name][trait]: name for i in infos for trait, name in i.like.items()}
    notes = [f"'{trait}' is rated in {' and '.join(them)}." for trait, them in holders.items()]
    notes += [f"The scale of {key} is reversed." for key, backwards in reverse.items() if backwards]
    info = StudyInfo(
        name,
        settings.title or " and ".join(info.title for info in infos),
        simulated=any(info.simulated for info in infos),
        citation="; ".join(dict.fromkeys(filter(None, (i.citation for i in infos)))) or None,
        licence="; ".join(f"{i.licence} ({i.title})" for i in infos if i.licence) or None,
        traits=list(means),
        has_identities=any(info.has_identities for info in infos),
        adjusted_for_leniency=all(info.adjusted_for_leniency for info in infos),
        notes=notes,
        reverse=reverse,
        like={trait: name for trait, name in liked.items() if trait in means},
        pool=[info.name for info in infos],
        members=[{key: getattr(info, key) for key in _OF_MEMBERS} for info in infos],
        templates={str(Path(i.images, f)): tem for i in infos for f, tem in i.templates.items()},
        landmarks=" and ".join(f"{i.landmarks} of {i.name}" for i in infos if i.landmarks) or None,
        lookalikes=any(i.lookalikes for i in infos)
        if settings.lookalikes is None
        else settings.lookalikes,
        morphs=any(i.morphs for i in infos) if settings.lookalikes is None else settings.lookalikes,
    )
    return Study(
        info,
        pd.concat((part.matches for part in parts), ignore_index=True),
        means,
        trials[trials["trait"].isin(set(means) - lacking)],
        pd.concat((part.groups for part in parts), ignore_index=True),
        {rater: why for part in parts for rater, why in part.dropped_raters.items()},
        norms[norms["trait"].isin(set(means) & (lacking - unknown))],
        pd.concat((part.raters for part in parts), ignore_index=True),
    )


def _common_names(members: Sequence[Study], like: dict[str, str]) -> dict[str, dict[str, str]]:
    """For each study, what the pool calls its traits: as the first study that has them does."""
    by_pool = apply_like([trait for member in members for trait in member.info.traits], like)
    first: dict[str, str] = {}
    names = {}
    for info in (member.info for member in members):
        # A study's own `like` counts here unless it would make one trait of two.
        stems = Counter(stem(info.like.get(trait, trait)) for trait in info.traits)
        liked = {trait: name for trait, name in info.like.items() if stems[stem(name)] == 1}
        own = {t: by_pool[t] if by_pool[t] != t else liked.get(t, t) for t in info.traits}
        names[info.name] = {t: first.setdefault(stem(name), name) for t, name in own.items()}
        if len(set(names[info.name].values())) < len(own):
            raise SocialcoreError(
                f"Two traits of {info.name} would be one in the pool ({', '.join(own.values())}). "
                "Give one another name under the pool's `like`."
            )
    return names


def _reversals(reverse: dict[str, bool], names: dict[str, dict[str, str]]) -> dict[str, bool]:
    """`reverse` under the pool's names. A trait may also go by its name in its own study."""
    known = {f"{s}/{name}": f"{s}/{name}" for s in names for name in names[s].values()}
    known = {f"{s}/{own}": f"{s}/{name}" for s in names for own, name in names[s].items()} | known
    if unknown := set(reverse) - set(known):
        raise SocialcoreError(f"`reverse` names {unknown.pop()!r}. Choose from {', '.join(known)}.")
    return {known[key]: backwards for key, backwards in reverse.items()}


def _as_part(study: Study, names: dict[str, str], reverse: dict[str, bool]) -> Study:
    """With its name before every id, and its ratings in its own standard deviations."""
    prefix, matches = f"{study.info.name}/", study.matches.fillna("")
    usable = study.means.loc[matches.loc[matches["status"] == "ok", "face"]]
    signs = [-1 if reverse.get(prefix + names[trait]) else 1 for trait in usable]
    centre, spread = usable.mean(), usable.std(ddof=0) * signs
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
        study.info,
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
