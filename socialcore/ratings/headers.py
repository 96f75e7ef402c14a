"""Headers that say which face, trait or rater a column of ratings is about."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from socialcore.errors import SocialcoreError
from socialcore.ratings import keywords, names

Parts = dict[str, str]  # by role
_JOINS = ("{}_{}", "{}.{}", "{} - {}", "{}-{}", "{} [{}]", "{}:{}", "{} {}", "{}{}")


def split(headers: Mapping[int, str], form: str) -> dict[int, Parts]:
    """The parts of each header that has a form such as `{trait}_{face}`."""
    trait = r"[^\W\d_]+" if "}{" in form else ".+?"
    other = r"\d.*" if form.startswith("{trait}{") else r".*\d" if "}{" in form else ".+"
    pattern = re.sub(
        r"\\\{(face|trait|rater)\\\}",
        lambda role: f"(?P<{role[1]}>{trait if role[1] == 'trait' else other})",
        re.escape(form),
    )
    try:
        matches = {c: re.fullmatch(pattern, h, re.I | re.S) for c, h in headers.items()}
    except re.error as error:
        raise SocialcoreError(f"`headers` is '{form}', which names a part twice.") from error
    found = {column: match.groupdict() for column, match in matches.items() if match}
    found = {c: parts for c, parts in found.items() if not _is_about_the_task(parts)}
    # `rater_age` has the form too, but its trait is asked once, or its face is rated once.
    for role in ("trait", "face", "rater"):
        counts = Counter(parts.get(role) for parts in found.values())
        shared = {c: parts for c, parts in found.items() if counts[parts.get(role)] > 1}
        lone = {c: parts for c, parts in found.items() if c not in shared}
        if role != "trait":
            shared |= {c: parts for c, parts in lone.items() if names.is_face(parts.get(role, ""))}
        found = shared if 2 * len(shared) > len(found) else found
    return found


def _is_about_the_task(parts: Parts) -> bool:
    trait = parts.get("trait", "rating")
    is_timer = re.search(r"\b(click|submit|rt|time)\b", names.words(" ".join(parts.values())))
    return bool(is_timer) or names.is_detail(trait) or names.is_summary(parts.get("face", ""))


def grids(headers: Mapping[int, str], role: str) -> Iterator[tuple[str, list[str]]]:
    """The forms under which most headers cross words with faces or raters, with those words."""
    is_psytoolkit = 2 * sum(h.endswith(":1") for h in headers.values()) > len(headers)
    item = ":1" if is_psytoolkit else ""
    plain = {column: header for column, header in headers.items() if not names.is_image(header)}
    for join in _JOINS:
        fitting = []
        for order in (("{trait}", f"{{{role}}}"), (f"{{{role}}}", "{trait}")):
            found = split(plain, form := join.format(*order) + item).values()
            traits = list(dict.fromkeys(parts["trait"] for parts in found))
            others = {parts[role] for parts in found}
            is_grid = min(len(traits), len(others)) > 1
            is_full = len(found) >= max(0.75 * len(traits) * len(others), len(headers) / 2)
            is_full |= len(found) >= len(headers) / 2 and all(map(names.is_numbered_rater, others))
            are_words = not any(
                keywords.is_kind_of_face(re.sub(r"\d", "", t)) or names.is_image(t) for t in traits
            )
            if is_grid and is_full and are_words:
                fitting.append((form, traits))
        if fitting:
            yield from [f for f in fitting if keywords.are_impressions(f[1])] or fitting
            return


def by_position(headers: Mapping[int, str]) -> dict[int, Parts]:
    """A form asks the same question under each picture, so only the order tells them apart."""
    counts = Counter(headers.values())
    asked = {h for h, n in counts.items() if n > 1 and not names.is_image(h)}
    asked = {h for h in asked if " " in h.strip("0123456789 ") or not names.is_face(h)}
    if 2 * sum(counts[header] for header in asked) <= len(headers):
        return {}
    if all(counts[header] == 2 for header in asked) and len(asked) > 2:
        return {}  # each face, rated twice
    if len({counts[header] for header in asked}) > 1:
        raise SocialcoreError(
            f"The questions {names.listing(sorted(asked), 3)} are asked unequally often, so their "
            "order does not tell which face each is about. Map them with `questions`, where the "
            "second column named `Q` is `Q#2`."
        )
    seen: Counter[str] = Counter()
    found = {}
    for column, header in headers.items():
        if header in asked:
            seen[header] += 1
            found[column] = {
                "face": str(seen[header]),
                "trait": header if len(asked) > 1 else "rating",
            }
    return found


def beside(pictures: Mapping[int, str], answers: Mapping[int, str]) -> dict[int, tuple[int, str]]:
    """Each answer's picture and trait, as `Answer.pic2.kind` goes with `Input.pic2`.

    Empty unless every picture has an answer of its own.
    """
    tokens = {column: set(_tokens(header.lower())) for column, header in pictures.items()}
    shared = set.intersection(*tokens.values())
    found = {}
    for column, header in answers.items():
        own = _tokens(header)
        fits = [p for p, t in tokens.items() if t > shared and t - shared <= {*map(str.lower, own)}]
        if len(fits) == 1:
            trait = " ".join(t for t in own if t.lower() not in {*tokens[fits[0]], "answer"})
            if not names.is_detail(trait or "rating"):
                found[column] = (fits[0], trait or "rating")
    return found if {picture for picture, _ in found.values()} == set(pictures) else {}


def _tokens(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", header)
