"""One entry of the configuration's `studies`, and the simulated study's `demo`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from socialcore.common.errors import SocialcoreError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Self:
        """Return these settings from a caller's keywords. An error names the faulty one."""
        if unknown := [key for key in keys if key not in cls.model_fields]:
            known = ", ".join(cls.model_fields)
            raise SocialcoreError(f"There is no key `{unknown[0]}`. The keys are {known}.")
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            fault = error.errors()[0]
            key = [f"`{name}`" for name in fault["loc"][:1]]
            inner = [name for name in fault["loc"][1:2] if isinstance(name, str)]
            raise SocialcoreError(": ".join([*key, *inner, fault["msg"]])) from None


Source = Literal["demo", "omi", "london", "us10k", "cfd", "scut"]
Text = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]  # YAML reads 12 as a number
Layout = Literal["means", "trials", "face_columns", "rater_columns", "choices"]
Platform = Literal[
    "none", "socialcore", "jspsych", "qualtrics", "sosci", "gorilla", "psychopy", "eprime", "mturk",
    "cfd", "us10k",
]  # fmt: skip
Check = Literal["scale", "faces", "groups", "traits", "agreement"]
_POOL_KEYS = {"pool", "like", "reverse", "traits", "lookalikes", "title", "features"}
Values = Text | bool | list[Text | bool]


class Columns(Settings):
    """Which column of the rating table is which, where its header is ambiguous."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    face: str | list[str] | None = None
    """This column names the face. If you give several, their cells are joined by `_`."""
    rater: str | None = None
    """This column names the rater."""
    trait: str | None = None
    """This column names each row's trait."""
    rating: str | list[str] | None = None
    """This column holds the rating. In a wide table, give a pattern such as `Rater*`."""
    repeat: str | None = None
    """This column marks a rater's second look at a face with `true`, `1` or `repeat`."""
    image: str | None = None
    """This column has another name for each face's photo."""
    pictures: list[str] = []
    """If each row shows several pictures, these columns name them. A rating's column must carry the
    same number, as kind2 goes with image2."""
    left: str | None = None
    """In paired choices, this column names one of the two faces."""
    right: str | None = None
    """In paired choices, this column names the other face."""
    chosen: str | None = None
    """In paired choices, this column names the chosen face, or its side."""
    ignore: list[str] = []
    """Do not read these columns."""

    @property
    def faces(self) -> list[str]:
        return _as_names(self.face)

    @property
    def ratings(self) -> list[str]:
        return _as_names(self.rating)


def _as_names(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) and names else list(names or [])


class Screening(Settings):
    """Reasons to drop a rater. Each is off unless it is set."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    attention: dict[str, float | bool | str] = {}
    """Drop raters who fail one of these checks. Each is a column, a face or a trait, with its right
    answer or the column that holds that answer. A blank answer does not fail."""
    same_answer: bool = False
    """Drop raters who gave one answer throughout five or more ratings."""
    min_repeat_agreement: float | None = Field(default=None, ge=-1, le=1)
    """Drop raters whose five or more repeats correlate less than this with their first answers."""


class TableSettings(Settings):
    """How to read a rating table. A table with a clear header needs none of these."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    layout: Layout | None = None
    """Say what a row holds. Use `means` for a face's means, `trials` for single answers,
    `face_columns` or `rater_columns` if each face or rater has a column, and `choices` for
    pairs."""
    platform: Platform | None = None
    """Name the program that wrote the file, such as `jspsych`, or `none` for a plain table."""
    columns: Columns = Columns()
    """Say which column is which."""
    sheet: Text | None = None
    """Read this sheet of a workbook, or the files of a folder or zip that fit this pattern."""
    encoding: str | None = None
    """Name the text's encoding, such as cp1252, if it is not UTF-8 or UTF-16."""
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    """This character separates the cells of a text file."""
    header_rows: int | None = Field(default=None, ge=0, le=2)
    """This many rows name the columns. With 0, they are called `face`, `1`, `2` and so on."""
    decimal: Literal[".", ","] | None = None
    """Give the decimal mark, if a number such as 1,234 could be read in two ways."""
    missing: list[Text] = []
    """These codes, such as -99, mean that a rating is missing."""
    words: dict[str, float] = {}
    """Give the number that each answer in words stands for, such as 1 for Never."""
    scale: tuple[float, float] | None = None
    """Give the lowest and the highest possible rating. Any rating outside them is an error."""
    trait: str | None = Field(default=None, min_length=1)
    """Name the trait, if the table has only one and does not name it."""
    traits: list[str] | None = Field(default=None, min_length=1)
    """Read only these traits."""
    spreads: dict[str, tuple[str, str]] = {}
    """For a column of means, name the columns of its standard deviation and its count, as in
    `{kind: [kind_sd, n]}`."""
    select: dict[str, Values] = {}
    """Read only the rows that have these values in these columns."""
    skip: dict[str, Values] = {}
    """Leave out the rows with these values in these columns. An empty value is a blank cell."""
    accept: list[Check] = []
    """Switch off these checks, once you have seen that the file is read correctly. They are
    `scale`, `faces`, `groups` and `agreement`."""
    keep_inattentive: bool = False
    """Keep the raters who failed the attention checks of `socialcore task`."""
    keep_unfinished: bool = False
    """Keep the answers of raters who did not finish a Qualtrics or SoSci survey."""
    questions: Path | None = None
    """This table gives the face and the trait of each column in a survey."""
    headers: str | None = Field(default=None, pattern=r"\{(face|rater|trait)\}")
    """Give the form of the rating columns' names, such as `{trait}_{face}` or `{trait}_{rater}`."""
    identity: str | None = None
    """Say who is in each photo. Give a column of the ratings or the groups, a manifest.csv, or a
    regular expression whose first group finds the person in a file's name. An expression with a `/`
    also sees the subfolders."""
    rater_groups: list[str] = []
    """Compare groups of raters by these columns of the ratings, such as the rater's sex."""
    screening: Screening = Screening()
    """Reasons to drop a rater."""
    adjust_leniency: bool = False
    """Correct the means for how high or low each rater tends to rate."""

    @property
    def needs_raters(self) -> bool:
        return self.adjust_leniency or self.screening != Screening()

    @field_validator("identity", mode="before")
    @classmethod
    def _path_as_text(cls, identity: object) -> object:
        return str(identity) if isinstance(identity, Path) else identity

    @field_validator("words", mode="before")
    @classmethod
    def _yes_and_no(cls, words: object) -> object:
        """YAML reads the keys `Yes` and `No` as true and false."""
        if not isinstance(words, dict):
            return words
        spelt = {True: ("yes", "true"), False: ("no", "false")}
        return {
            word: value
            for key, value in words.items()
            for word in (spelt[key] if isinstance(key, bool) else [key])
        }

    @model_validator(mode="after")
    def _scale_rises(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("scale is [lowest, highest], such as [1, 7]")
        return self


class StudySettings(TableSettings):
    """Images with their ratings: either `images` and `ratings`, a known `source`, or a `pool`."""

    images: Path | None = None
    """This folder holds the photos. Its subfolders are searched too."""
    ratings: Path | None = None
    """This file, zip or folder holds the ratings."""
    trials: Path | None = None
    """This file holds the single ratings behind a table of means, which give their reliability."""
    trials_sheet: str | None = None
    """Read this sheet of `trials`, or this file inside its zip."""
    source: Source | None = None
    """Name a built-in study, which sets the other keys unless you give them."""
    folder: Path | None = None
    """This folder holds a built-in study's files. By default it is `$SOCIALCORE_DATA/<source>`."""
    features: list[str] | None = Field(default=None, min_length=1)
    """Fit these feature sets, unless the top-level key `features` is given."""
    exclude: list[Text] = []
    """Leave out the faces with these ids. Put quotes round an id with leading zeros."""
    groups: Path | None = None
    """This table has each face's id, and facts such as sex or age by which the report compares
    faces."""
    like: dict[str, str] = {}
    """For each trait, give its name in the ready model or in a pool, if that name is different."""
    pool: list[str] | None = Field(default=None, min_length=2)
    """Make this study by pooling these others. Each is standardised first."""
    reverse: dict[str, bool] = {}
    """In a pool, say whether a study's scale runs backwards, as in `{mine/trustworthy: true}`."""
    lookalikes: bool | None = None
    """Set this to `false` to let look-alikes and morphs go to different folds. Copies and
    socialcore's edits never do, and socialcore's morphs do only if `identity` is set too."""
    landmarks: Path | None = None
    """This folder holds .tem files, named after the photos, whose points replace dlib's."""
    simulated: bool = False
    """Mark the faces or the raters as simulated, which every result then says."""
    title: str | None = None
    """The report calls the study by this name."""
    citation: str | None = None
    """The report quotes this reference for the data."""
    licence: str | None = None
    """These are the data's terms of use, which pass to every model that is fitted on them."""

    @model_validator(mode="after")
    def _names_its_files(self) -> Self:
        if self.source is None and not self.pool and (self.images is None or self.ratings is None):
            raise ValueError("a study needs both `images` and `ratings`, or a `source`")
        if self.pool and (others := sorted(self.model_fields_set - _POOL_KEYS)):
            raise ValueError(f"`{others[0]}` belongs to the studies that the pool lists")
        if self.reverse and not self.pool:
            raise ValueError("`reverse` belongs to the pool that lists this study")
        return self


class DemoSettings(Settings):
    faces: int = Field(default=200, ge=1)
    """Draw this many faces."""
    views: int = Field(default=4, ge=1)
    """Draw this many views of each face. Only the frontal one is rated."""
    raters: int = Field(default=30, ge=1)
    """Simulate this many raters. Each rates every face on every trait."""
    seed: int = Field(default=0, ge=0)
    """The same seed gives the same faces and ratings."""


def config_lines(keys: dict[str, Any]) -> list[str]:
    """Return keys as they stand in a config, a line each."""
    style: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    return [yaml.safe_dump({k: v}, width=10**6, **style).strip()[1:-1] for k, v in keys.items()]
