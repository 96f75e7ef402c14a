"""The studies that socialcore knows by name, and where their files lie."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files, list_images
from socialcore.common.references import CHICAGO, Journal, Proceedings, Reference, apa
from socialcore.common.study_settings import StudySettings
from socialcore.studies.locate import PATH_KEYS, study_folder


@dataclass(frozen=True)
class Preset:
    files: dict[str, tuple[str, ...]]
    """For each key, patterns of its file or folder at any depth. The first that fits is used."""
    keys: dict[str, Any]
    obtain: str
    reference: Reference | None = None


# The download also holds a 49-face sample, with a workbook of the same name.
_US10K = ("Full Attribute Scores/*/psychology-attributes.xlsx", "psychology-attributes.xlsx")
PRESETS = {
    "demo": Preset(
        {"images": ("images",), "ratings": ("ratings.csv",), "groups": ("groups.csv",)},
        {"title": "Demo (simulated faces and raters)", "simulated": True, "scale": (1, 9)},
        "The workflow draws it: run it again with --forceall",
    ),
    "omi": Preset(
        {
            "images": ("images",),
            "ratings": ("attribute_means.csv",),
            "trials": ("attribute_ratings.zip",),
        },
        {
            "title": "One Million Impressions",
            "scale": (0, 100),
            "lookalikes": False,  # its faces are of nobody, and its published folds are kept
            "licence": "CC BY-NC-SA 4.0",
        },
        "Download it from https://github.com/jcpeterson/omi",
        Reference(
            "Peterson, J. C. and Uddenberg, S. and Griffiths, T. L. and Todorov, A. and Suchow, "
            "J. W.",
            2022,
            "Deep models of superficial face judgments",
            Journal("Proceedings of the National Academy of Sciences", 119, 17, "e2115228119"),
            "10.1073/pnas.2115228119",
        ),
    ),
    "london": Preset(
        {
            "images": ("neutral_front",),
            "ratings": ("london_faces_ratings.csv",),
            "groups": ("london_faces_info.csv",),
        },
        {
            "title": "Face Research Lab London Set",
            "trait": "attractive",
            "scale": (1, 7),
            "identity": r"^(\d+)_",
            "licence": "CC BY 4.0",
        },
        "Download it from https://doi.org/10.6084/m9.figshare.5047666.v5",
        Reference(
            "DeBruine, L. and Jones, B.",
            2017,
            "Face Research Lab London Set (Version 5) [Data set]",
            "figshare",
            "10.6084/m9.figshare.5047666.v5",
        ),
    ),
    "us10k": Preset(
        {
            # The rated 2,222 come twice in the full download: by number and among the 10,168.
            "images": ("Images and Annotations", "Face Images", "."),
            "ratings": _US10K,
            "trials": _US10K,
        },
        {
            "title": "10k US Adult Faces",
            "trials_sheet": "All Data",
            "scale": (1, 9),
            "licence": "The publisher's terms: research use, no redistribution",
        },
        "Request it at https://wilmabainbridge.com/facememorability2.html",
        Reference(
            "Bainbridge, W. A. and Isola, P. and Oliva, A.",
            2013,
            "The intrinsic memorability of face photographs",
            Journal("Journal of Experimental Psychology: General", 142, 4, "1323–1334"),
            "10.1037/a0033872",
        ),
    ),
    "cfd": Preset(
        {"images": (".",), "ratings": ("CFD*Norming Data*.xlsx",)},
        {
            "title": "Chicago Face Database",
            "licence": "The publisher's terms: research use, no redistribution",
        },
        "Request it at https://www.chicagofaces.org",
        CHICAGO,
    ),
    "scut": Preset(
        {"images": ("Images", "."), "ratings": ("All_Ratings.xlsx", "All_labels.txt")},
        {
            "title": "SCUT-FBP5500",
            "trait": "attractive",
            "scale": (1, 5),
            "licence": "The publisher's terms: non-commercial research use",
        },
        "Download it from https://github.com/HCIILAB/SCUT-FBP5500-Database-Release",
        Reference(
            "Liang, L. and Lin, L. and Jin, L. and Xie, D. and Li, M.",
            2018,
            "SCUT-FBP5500: A diverse benchmark dataset for multi-paradigm facial beauty prediction",
            Proceedings("International Conference on Pattern Recognition", "1598–1603"),
        ),
    ),
}
_REQUIRED = ("images", "ratings")


def in_words(columns: list[str]) -> dict[str, str]:
    """Return what a paper would call the columns of `groups`, such as London's `face_eth`."""
    plain = [column.removeprefix("face_").replace("_", " ") for column in columns]
    plain = ["ethnicity" if name == "eth" else name for name in plain]
    return {c: name for c, name in zip(columns, plain, strict=True) if plain.count(name) == 1}


def resolve(settings: StudySettings) -> tuple[Path, Path, StudySettings]:
    """Return the images' folder and the rating file, which exist, and the settings with presets."""
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    given |= {key: given[key].expanduser() for key in PATH_KEYS if key in given}
    if settings.source:
        given = _preset_keys(settings.source, given) | given
    for key in ("images", "ratings", "trials", "groups", "questions", "landmarks"):
        if key in given and not given[key].exists():
            raise SocialcoreError(
                f"The study's `{key}`, {given[key]}, does not exist (looked from {Path.cwd()})."
            )
    if not list_images(given["images"]):
        raise SocialcoreError(f"The study's `images`, {given['images']}, is no folder of images.")
    return given["images"].absolute(), given["ratings"], StudySettings(**given)


def _preset_keys(source: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return a known study's keys, with the paths of those of its files that are not given."""
    preset = PRESETS[source]
    folder = study_folder(source, given.get("folder"))
    by_depth = _entries(folder)
    keys = dict(preset.keys)
    if preset.reference:
        keys["citation"] = apa(preset.reference)
    for key, patterns in preset.files.items():
        if key in given or (key == "trials" and ("ratings" in given or "sheet" in given)):
            continue
        fits = (entry for pattern in patterns for entry in by_depth if _fits(entry, pattern))
        if found := next(fits, None):
            keys[key] = folder / found
        elif key in _REQUIRED:
            wanted = "images" if "." in patterns else f"'{patterns[-1]}'"
            raise SocialcoreError(
                f"{keys['title']} is not in {folder}: no {wanted} there. {preset.obtain}, and "
                "unpack it into that folder, or set the study's `folder` or $SOCIALCORE_DATA."
            )
    return keys


def _entries(folder: Path) -> list[Path]:
    """Return the files and folders inside a folder, relative to it, the shallowest first."""
    files = [file.relative_to(folder) for file in list_files(folder)]
    entries = {*files, *(parent for file in files for parent in file.parents)}
    return sorted(entries, key=lambda entry: (len(entry.parts), entry))


def _fits(entry: Path, pattern: str) -> bool:
    return not entry.parts if pattern == "." else Path(str(entry).lower()).match(pattern.lower())
