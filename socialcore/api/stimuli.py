"""`edit_photos` and `select`: the makers of stimuli that take a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from socialcore.api.models import load_model, model_file
from socialcore.common.arguments import as_tuple, checked
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import IMAGE_SUFFIXES
from socialcore.common.study_settings import TableSettings
from socialcore.faces.photo_sets import AnyPath, Paths, as_paths
from socialcore.faces.warp import Size
from socialcore.ratings.names import fold
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.batch import write_batch, write_named
from socialcore.stimuli.editing.edit import find_editor
from socialcore.stimuli.editing.editor import read_editor
from socialcore.stimuli.editing.request import SAME_PERSON, Request
from socialcore.stimuli.editing.series import Editing, say_shortfall
from socialcore.stimuli.selection.candidates import Candidates
from socialcore.stimuli.selection.select import Selection, Tolerance, choose
from socialcore.stimuli.selection.sources import AnyTable, Joined, read_source

if TYPE_CHECKING:
    from socialcore.api.fitted import Fitted

    Model = str | Path | Scorer | Fitted | None


@checked
def edit_photos(
    photos: Paths,
    trait: str | Sequence[str],
    output: AnyPath,
    *,
    by: float | Sequence[float] = (),
    strength: float | Sequence[float] = (),
    steps: int | None = None,
    hold: str | Sequence[str] = (),
    free: str | Sequence[str] = (),
    size: Size | None = None,
    shape_only: bool = False,
    max_distance: float = SAME_PERSON,
    model: "Model" = None,
    editor: AnyPath | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Edit photos so that raters would see more or less of a trait in each face.

    A second call with the same options resumes, and makes only what is missing.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them. The largest face in each is edited.
    trait : str or sequence of str
        The trait to change. Several give the full grid of their levels.
    output : path
        The folder for the PNG files, `manifest.csv`, `methods.txt` and `sheet.pdf`. For one photo,
        it can be a `.png` or `.jpg` file.
    by : float or sequence of float, default 0.5
        The changes in score to search for, in standard deviations, from -3 to 3.
    strength : float or sequence of float
        In place of `by`, fixed changes of face, in standard deviations of faces, from -3 to 3.
    steps : int, optional
        This many even levels within ±`by` or ±`strength`; by default, a strength of ±2.
    hold : str or sequence of str
        Further traits to keep as they are.
    free : str or sequence of str
        Which of "age", "sex" and "smile" may change.
    size : (width, height), optional
        First align each face, and cut the photo to this many pixels.
    shape_only : bool
        Leave the skin's colour and texture alone.
    max_distance : float
        Stop short of this identity distance from the original, as dlib measures it.
    model, device
        As for `load_model`.
    editor : path, optional
        An `editor.npz`. By default, that of the model's study.

    Returns
    -------
    pandas.DataFrame
        A row a file: `source`, `status`, `file`, `trait`, `by`, `achieved`, `reached`, `strength`,
        `identity_distance`, `held`, then its scores. A grid has `by_<trait>` and so on. A photo
        that cannot be edited has one row. Where `output` is a file, there is no `source` or
        `status`.

    Examples
    --------
    >>> socialcore.edit_photos("photos", ["trustworthy", "dominant"], "stimuli", strength=[-2, 2])
    """
    moved, held, freed, bys, strengths = (
        np.ravel(given).tolist() for given in (trait, hold, free, by, strength)
    )
    request = Request(moved, held, freed, bys, strengths, steps, size, shape_only, max_distance)
    paths = as_paths(photos)
    output = Path(output)
    if isinstance(model, str | Path):
        model = model_file(model, moved)
    scorer = load_model(model, device)
    if editor:
        directions = read_editor(Path(editor))
    elif findings := getattr(model, "_findings", None):
        directions = findings.editor
    else:
        directions = find_editor(scorer.file, scorer.model.study)
    editing = Editing(request, scorer, directions)
    is_one = len(paths) == 1 and not paths[0].is_dir()
    if is_one and output.suffix.lower() in IMAGE_SUFFIXES and not output.is_dir():
        table = write_named(paths[0], output, editing)
    else:
        table = write_batch(paths, output, editing)
    say_shortfall(table)
    return table


@checked
def select(
    tables: AnyTable | Sequence[AnyTable],
    trait: str,
    count: int,
    match: str | Sequence[str] | Mapping[str, Tolerance] = (),
    *,
    levels: int | None = None,
    apart: bool = False,
    where: Mapping[str, object] | None = None,
    identity: str | None = None,
    images: AnyPath | None = None,
    model: "Model" = None,
    time_limit: float = 30,
    encoding: str | None = None,
    missing: Sequence[str | float] = (),
) -> Selection:
    """Choose groups of faces that differ in one trait and are matched on other columns.

    Parameters
    ----------
    tables : path, DataFrame, or a sequence of them
        Rating files, or tables with a row a face, such as scores. They are joined by face.
    trait : str
        The column in which a high and a low group lie as far apart as they can.
    count : int
        Faces in each group.
    match : str, sequence of str, or mapping of str to tolerance
        Columns whose group means differ by at most 0.1 standard deviations, or by the tolerance.
        One of text, of two whole numbers, or mapped to "exact" has the same counts in each group.
    levels : int, optional
        Make this many evenly spaced groups, in place of high and low.
    apart : bool
        Take each group from its own half (third…) of the faces, so that none overlap.
    where : mapping of str to values, optional
        Consider only the faces with these values in these columns.
    identity : str, optional
        A column, a regular expression over ids, or a manifest, that names each face's person. Each
        person is used once. By default, the column `person` or `identity`.
    images : path, optional
        Consider only the faces with a photo in this folder.
    model : str, path, Scorer or Fitted, optional
        The model that gave the scores. Its traits are then in its standard deviations, which for
        a ready model are among real adults. Otherwise they are the candidates'.
    time_limit : float
        Seconds after which the best choice so far is taken.
    encoding : str, optional
        The files' text encoding, unless it is UTF-8 or UTF-16.
    missing : sequence of str or float
        Further codes for a missing value, such as 999.

    Returns
    -------
    Selection

    Examples
    --------
    >>> chosen = socialcore.select(["scores.csv", "faces.csv"], "happy", 10, match=["age", "sex"])
    >>> chosen.faces.groupby("group")["happy"].mean()
    """
    if count < 1 or (levels is not None and levels < 2) or not time_limit > 0:
        raise SocialcoreError(
            "The count must be 1 or more, the levels 2 or more, and the time limit above 0."
        )
    tables = as_tuple(tables)
    if encoding and all(isinstance(table, pd.DataFrame) for table in tables):
        raise SocialcoreError("`encoding` is for files, and has no use with DataFrames.")
    settings = TableSettings(encoding=encoding, missing=list(map(str, missing)))
    joined = Joined([read_source(t, n, settings) for n, t in enumerate(tables, 1)], trait)
    tolerances = match if isinstance(match, Mapping) else dict.fromkeys(as_tuple(match))
    if fold(trait) in map(fold, tolerances):
        raise SocialcoreError(f"The groups cannot both differ in '{trait}' and be matched on it.")
    candidates = Candidates(joined, [trait, *tolerances], where or {}, identity, images)
    scorer = None if model is None else load_model(model)
    return choose(candidates, tolerances, count, levels, apart, scorer, time_limit)
