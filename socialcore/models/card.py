"""The ready model's card, with its figures taken from the model itself."""

import textwrap

import pandas as pd

from socialcore.models.model import FittedModel
from socialcore.models.wording import PROTECTED_TRAITS, describe_fit

_CARD = """\
# Model card: the ready model

`omi-fusion.npz` predicts the mean rating, on 0–100, that the raters of One Million Impressions
(OMI) would give a face at first sight, for {count} traits.

**These are impressions and stereotypes, not facts about anyone.** A face that is rated
trustworthy or smart belongs to a person who is no more so than another. The model is unfit for
decisions about people: hiring, lending, admissions, policing, moderation or any other. It is for
research on face perception, for choosing stimuli, and for comparing photos of yourself.

## What it is

{description}
It holds coefficients and summary statistics: no image, rating or per-face row.

It was fitted on OMI's {faces:,.0f} synthetic faces, published by
{citation}.
It is under CC BY-NC-SA 4.0, like OMI: see NOTICE.

Left out, as guesses at protected characteristics:
{protected}.

## Accuracy

Ten-fold cross-validation on OMI's published folds. OMI guided the method's design, so these are
development scores. The 90% interval is the score ± the half-width; coverage is the share of
held-out faces inside an interval that was sized on the other folds.

| Trait | r | R² | Half-width | Coverage |
| --- | --- | --- | --- | --- |
{rows}

On the Face Research Lab London Set, {london_faces:.0f} photographs of real people on which nothing
was fitted or chosen, `attractive` correlates {london:.3f} (95% interval {low:.2f} to {high:.2f})
with other raters' mean. No other trait has been checked against ratings of real photographs.

## Limits

- It has its raters' biases, by sex, age and ethnicity among others, and the traits that are kept
  correlate with those that were left out. Raters in other places or times may disagree.
- OMI's faces are generated, mostly frontal, and include children. Intervals and percentiles hold
  for faces like them; on other photos, expect larger errors and a shift in level.
- Expression, lighting, hair and background all move the scores. They describe a photo.
- dlib's detector misses profiles and very small faces, and may not fail equally for all groups.
- `familiar`, `looks-like-you` and `typical` are averages of judgements that differ by rater.
"""


def model_card(model: FittedModel, london: pd.Series) -> str:
    """`london` is the model's row of transfer/london.csv."""
    table = pd.DataFrame({s.name: s.scores | {"half": s.half_width} for s in model.summaries}).T
    table = table.sort_values("cv_pearson", ascending=False)
    table.loc["**mean**"] = table.mean()
    rows = [
        f"| {r.Index} | {r.cv_pearson:.3f} | {r.cv_r2:.3f} | {r.half:.1f} "
        f"| {r.interval_coverage:.1%} |"
        for r in table.itertuples()
    ]
    return _CARD.format(
        count=len(model.traits),
        description=textwrap.fill(f"It is {describe_fit(model, 'fusion')}.", 100),
        faces=table["faces"].max(),
        citation=model.study["citation"],
        protected=", ".join(sorted(PROTECTED_TRAITS)),
        rows="\n".join(rows),
        london_faces=london["faces"],
        london=london["pearson"],
        low=london["low"],
        high=london["high"],
    )
