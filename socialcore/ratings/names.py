"""Names of columns and faces as text: comparing, shortening and listing them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from socialcore.common.files import IMAGE_SUFFIXES


def fold(text: str) -> str:
    """One spelling for all letter cases, Unicode forms and kinds of space."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


@lru_cache(maxsize=100_000)
def squash(header: str) -> str:
    """A header without case, spaces or punctuation: `Face ID` and `face_id` are one."""
    return re.sub(r"[\W_]+", "", fold(header).replace("#", "number"))


def words(header: str) -> str:
    """A header as plain words: `imgMood_2` is `img mood 2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("#", " number "))
    return re.sub(r"[\W_]+", " ", fold(spaced)).strip()


def as_path(name: str) -> str:
    """A stimulus as a POSIX path, whether it was given as a URL or with backslashes."""
    if re.match(r"(https?|file)://[^\[\]]*$", name, re.IGNORECASE):
        url = urlsplit(name)
        path = unquote(url.path)
        return path if is_image(path) or not url.query else f"{path}?{url.query}"
    return name.replace("\\", "/")


def is_image(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_image(name) else name


def bare(name: str) -> str:
    """A stimulus without its folders, suffix or case."""
    return fold(without_suffix(as_path(name)).rpartition("/")[2])


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2` before `10`."""
    parts = re.split(r"([0-9]{1,100})", fold(name))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def one_spelling(labels: Iterable[str], key: Callable[[str], str] = fold) -> dict[str, str]:
    """Map labels with the same key to the first of them, composed and with plain spaces."""
    first: dict[str, str] = {}
    return {
        label: first.setdefault(key(label), " ".join(unicodedata.normalize("NFC", label).split()))
        for label in labels
    }


def trait_key(trait: str) -> str:
    """A trait typed on every row is the same one in any case, with or without a full stop."""
    return fold(trait).rstrip(".")


def face_ids(written: Iterable[str]) -> dict[str, str]:
    """Return each name's id: without the folders and suffix that tell no two faces apart."""
    paths = {name: as_path(name) for name in written}
    decimals = [name for name in paths if re.fullmatch(r"(0|[1-9]\d*)\.\d+", name)]
    if len(decimals) > 1 and all(name.endswith(".0") for name in decimals):  # as pandas saves ids
        paths |= {name: name.removesuffix(".0") for name in decimals}
    images = {name: path for name, path in paths.items() if is_image(path) and "/" in path}
    levels = zip(*(path.split("/")[:-1] for path in images.values()), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    short = paths | {name: path.split("/", shared)[-1] for name, path in images.items()}
    files = defaultdict(set)
    for path in filter(is_image, short.values()):
        files[fold(without_suffix(path))].add(fold(path))
    ids = {}
    for name, path in short.items():
        stem = without_suffix(path)
        ids[name] = (path if len(files[fold(stem)]) > 1 else stem) or name
    spelling = one_spelling(sorted(ids.values()))
    return {name: spelling[face] for name, face in ids.items()}
