"""A published work as a record, and its APA and BibTeX forms. Standard library only."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Journal(NamedTuple):
    journal: str
    volume: int
    number: int | None
    pages: str


class Proceedings(NamedTuple):
    booktitle: str
    pages: str = ""


class Reference(NamedTuple):
    authors: str
    """As BibTeX lists them: "King, D. E. and Ma, D. S.", or "Oquab, M. and others"."""
    year: int
    title: str
    source: Journal | Proceedings | str
    doi: str = ""


CHICAGO = Reference(
    "Ma, D. S. and Correll, J. and Wittenbrink, B.",
    2015,
    "The Chicago face database: A free stimulus set of faces and norming data",
    Journal("Behavior Research Methods", 47, 4, "1122–1135"),
    "10.3758/s13428-014-0532-5",
)
"""Both a public study and the source of the geometric measures."""
_TEX = {c: f"\\{c}" for c in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
}


def apa(work: Reference | str) -> str:
    """Return the entry in an APA list of references. A user's own text stays as it is."""
    if isinstance(work, str):
        return work
    *first, last = work.authors.split(" and ")
    if first:
        last = "et al." if last == "others" else f"& {last}"
    match source := work.source:
        case Journal(journal, volume, number, pages):
            source = f"{journal}, {volume}{f'({number})' if number else ''}, {pages}"
        case Proceedings(book, pages):
            source = f"In {book} (pp. {pages})" if pages else f"In {book}"
    text = f"{', '.join([*first, last])} ({work.year}). {work.title}. {source}."
    return f"{text} https://doi.org/{work.doi}" if work.doi else text


def in_text(work: Reference | str) -> str:
    """Return the short citation, such as "Song et al., 2017". A user's own text is given whole."""
    if isinstance(work, str):
        return work.rstrip(".")
    names = [author.partition(",")[0] for author in work.authors.split(" and ")]
    many = len(names) > 2 or names[-1] == "others"
    return f"{names[0] + ' et al.' if many else ' & '.join(names)}, {work.year}"


def bibtex(works: Iterable[Reference | str]) -> str:
    """Return the text of a .bib file. A user's own text becomes the note of a `misc` entry."""
    entries = []
    seen = Counter[str]()
    for work in works:
        kind, key, fields = _entry(work)
        seen[key] += 1
        lines = [key if seen[key] == 1 else f"{key}-{seen[key]}"]
        for field, value in fields.items():
            text = str(value) if field == "doi" else str(value).translate(str.maketrans(_TEX))
            # Braces keep a title's capitals, and keep the name of a group in one piece.
            whole = field == "title" or (field == "author" and "," not in text)
            lines.append(f"  {field} = {{{'{' + text + '}' if whole else text}}}")
        entries.append(f"@{kind}{{" + ",\n".join(lines) + "\n}\n")
    return "\n".join(entries)


def _entry(work: Reference | str) -> tuple[str, str, dict[str, object]]:
    """Return the type, key and fields of a BibTeX entry."""
    if isinstance(work, str):
        return "misc", "study", {"note": work}
    authors, year, title, source, doi = work
    kind = {Journal: "article", Proceedings: "inproceedings"}.get(type(source), "misc")
    place = {"howpublished": source} if isinstance(source, str) else source._asdict()
    fields = {"author": authors, "title": title, "year": year, **place, "doi": doi}
    key = re.sub("[^a-z]", "", authors.partition(",")[0].lower()) + str(year)
    return kind, key, {field: value for field, value in fields.items() if value}
