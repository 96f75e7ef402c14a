"""What a set of edits changed, as the model measured it on the written pictures, in words."""

from collections.abc import Sequence

import pandas as pd

from socialcore.common.messages import listed
from socialcore.models.wording import SIMULATED
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.editing.editor import Editor
from socialcore.stimuli.editing.request import Request

# A score counts as held if it moves by at most this many SD, and this share of the edit's change.
_HELD = 0.25
_HELD_SHARE = 1 / 3


def kept_still(changes: pd.Series, moved: Sequence[str], meant: Sequence[str]) -> list[str]:
    """Return those of `meant` that were held, then those that the model does not score, marked."""
    sizes = changes.abs()
    limit = min(_HELD, _HELD_SHARE * sizes[list(moved)].max())
    held = [name for name in meant if name in sizes and sizes[name] <= limit]
    return held + [f"{name} (not measured)" for name in meant if name not in sizes]


def effects(made: pd.DataFrame, moved: Sequence[str], meant: Sequence[str]) -> list[str]:
    """Return sentences on each factor: its mean changes from its lowest level to its highest.

    Each picture in `made` has its `_cell`, and its `_changes` from its photo's scores.
    """
    changes = pd.DataFrame(list(made["_changes"]))
    cells = pd.DataFrame(list(made["_cell"]), columns=moved)
    factors = [[trait] for trait in moved]
    if len(cells.drop_duplicates()) == 1:  # all traits move at once, from the photos at level 0
        factors = [list(moved)]
        changes = pd.concat([0 * changes, changes], ignore_index=True)
        cells = pd.concat([cells - cells, cells], ignore_index=True)
    return [
        _effect(changes.groupby(cells[factor[0]]).mean(), factor, [*moved, *meant])
        for factor in factors
    ]


def _effect(means: pd.DataFrame, factor: Sequence[str], watched: Sequence[str]) -> str:
    """Return the sentences on one factor, from the (levels, traits) mean changes."""
    change = (means.iloc[-1] - means.iloc[0]).sort_values(key=abs, ascending=False)
    is_large = change.abs() > _HELD_SHARE * change[list(factor)].abs().max()
    is_named = is_large | change.index.isin(watched)
    sizes = ", ".join(f"{name} {size:+.2f}" for name, size in change[is_named].items())
    sentences = [
        f"From level {means.index[0]:g} to {means.index[-1]:g} of {listed(factor)}, the mean "
        f"changes in score were, in SD and largest first: {sizes}."
    ]
    if not is_named.all():
        sentences.append(f"No other score changed by over {change[~is_named].abs().max():.2f} SD.")
    if others := [name for name in watched if name not in factor]:
        sentences.append(f"The edit was meant to leave {listed(others, None)} unchanged.")
    held = kept_still(means.max() - means.min(), factor, others)
    verdicts = {
        "On average, it succeeded for": [name for name in others if name in held],
        "It failed for": [name for name in others if name in change and name not in held],
        "The model cannot measure": [name for name in others if name not in change],
    }
    sentences += [f"{words} {listed(names, None)}." for words, names in verdicts.items() if names]
    return " ".join(sentences)


def edit_methods(made: pd.DataFrame, request: Request, scorer: Scorer, editor: Editor) -> str:
    """Return how the edits were made and measured, for a paper."""
    study = scorer.model.study
    citation = f" [{editor.study['citation']}]" if editor.study["citation"] else ""
    levels = listed(map("{:g}".format, request.levels), None)
    unit = "facial variation" if request.mode == "strength" else "each face's own score"
    cut = "aligned, cut to {} × {} pixels and ".format(*request.size) if request.size else ""
    skin = "" if request.shape_only else ", and its skin's colour and texture were changed,"
    return (f"{SIMULATED} " if editor.study["simulated"] else "") + (
        f"Each face was {cut}warped by a thin-plate spline{skin} along directions for "
        f"{listed(request.moved, None)} that were learned from the ratings in the study "
        f"“{editor.study['title']}”{citation}. The edits aimed at {levels} standard deviations "
        f"(SD) of {unit}, and {made['reached'].sum()} of {len(made)} pictures reached their level. "
        "The largest identity distance from a photograph, by dlib, was "
        f"{made['identity_distance'].max():.2f}. Every picture was scored by the model "
        f"“{scorer.model.fit}” of the study “{study['title']}”, with SD among "
        f"{study.get('among', 'its faces')}. These scores are predictions, and no independent test "
        f"of the edits. A score counts as held if it moved by at most {_HELD} SD and at most a "
        "third as far as the edited trait."
    )
