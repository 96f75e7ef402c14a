"""The caches of faces and features, which the studies of a results folder share.

A cache is named by a digest of all that changes its values. Each of its files is named after an
image's content, or after a study. Each study claims what it needs, and the rest is dropped.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import PARTIAL, digest, read_json, write_json
from socialcore.common.recipe import Recipe
from socialcore.faces.store import ImageFile
from socialcore.features.catalogue import code_of, network_of
from socialcore.studies.layout import Layout, in_every_study
from socialcore.studies.lock import hold_caches
from socialcore.workflow.fingerprints import code_digest

FACE_CODE = (
    *("socialcore.faces.find:read", "socialcore.faces.find:search"),
    *("socialcore.faces.templates:place", "socialcore.faces.thumbprints:thumbprint"),
    "socialcore.faces.flags:photo_flags",
)
_DIGEST = "[0-9a-f]" * len(digest(None))


@cache
def faces_key() -> str:
    """The name of the cache of aligned faces."""
    import cv2

    libraries = [*map(version, ("dlib", "pillow", "pillow-heif")), cv2.__version__]
    return f"faces/{digest([code_digest(*FACE_CODE), libraries])}"


def features_key(recipe: Recipe) -> str:
    """The name of a feature set's cache. Weights count by their checksums, wherever they lie."""
    settings = recipe.to_json() | dict(recipe.sha256 or {})
    code = code_digest(*code_of(recipe.kind, recipe.network))
    return (
        f"features/{digest([faces_key(), settings, network_of(recipe.network).computation, code])}"
    )


def platform_of(recipe: Recipe, device: str) -> str:
    """The device, precision and library versions that compute a feature set on this machine."""
    if recipe.kind != "network":
        return "any"
    from socialcore.features.devices import choose_device, fastest_dtype

    chosen, libraries = choose_device(device), map(version, ("torch", "transformers"))
    precision = str(fastest_dtype(chosen)).removeprefix("torch.")
    return "-".join([chosen.type, precision, *libraries])


def claim_cache(study: Layout, purpose: str, key: str, images: Iterable[ImageFile]) -> Path:
    """Keep these images in a cache, in place of the study's earlier claim. Returns its folder."""
    claim = {"key": key, "study": study.root.name, "images": [image.sha256 for image in images]}
    write_json(study.cache_claim(purpose), claim)
    return study.cache / key


def prune(study: Layout, key: str) -> None:
    """Delete this cache's images that no study claims, and unclaimed caches of the same kind."""
    folder, caches = study.cache / key, list((study.cache / key).parent.glob("*"))
    files = [file for file in folder.rglob("*.np?") if not file.name.startswith(PARTIAL)]
    wanted = defaultdict(set)  # read after the listing, since another run claims before it writes
    for claim in map(
        read_json, in_every_study(study.root.parent, lambda s: s.cache_claim("[!.]*"))
    ):
        wanted[study.cache / claim["key"]].update([claim.get("study"), *claim["images"]])
    for other in set(caches) - set(wanted):
        shutil.rmtree(other, ignore_errors=True)
    for file in files:
        if file.stem not in wanted[folder]:
            file.unlink(missing_ok=True)


def clear(results: Path) -> dict[str, int]:
    """Remove the caches, and nothing else. Returns the bytes that each kind held."""
    if not results.is_dir() or Layout(results).info.exists():
        raise SocialcoreError(f"{results} is no folder of studies. Name yours with --results.")
    study, freed = Layout(results / "any"), Counter[str]()
    with hold_caches(study, alone=True):  # or a run would lose its files as it reads them
        for kind in ("faces", "features"):
            for folder in (study.cache / kind).glob(_DIGEST):
                if folder.is_dir() and not folder.is_symlink():
                    files = (file.lstat() for file in folder.rglob("*") if not file.is_dir())
                    freed[kind] += sum(file.st_size for file in files if file.st_nlink == 1)
                    shutil.rmtree(folder)
    return +freed
