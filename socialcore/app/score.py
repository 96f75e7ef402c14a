"""Score: photos to a table of predicted impressions."""

from pathlib import Path
from typing import Any

import pandas as pd
from nicegui import ui

import socialcore
from socialcore.app import widgets, work
from socialcore.app.widgets import state, step

_USUAL = ["attractive", "dominant", "trustworthy"]


def score_part() -> None:
    with step("1. Photos", "One face a photo, seen roughly from the front."):
        widgets.drop_zone("score_photos", "photos or a folder")
    with step("2. Traits", "The ready model needs no ratings. Its first use downloads 1.6 GB."):
        widgets.model_choice("score_model")
        widgets.redraw_on(lambda: state()["score_model"], _trait_choice)
        ui.label(
            "The ready models are less accurate for faces that are not White, and can score groups "
            "further apart than raters do. To see how well they suit your photos, have some of "
            "those rated."
        ).classes("hint")
        widgets.start_button("Score the photos", "scores", _begin)
    widgets.result("scores", _table, _downloads)


def _trait_choice() -> None:
    traits = widgets.traits_of(state()["score_model"])
    chosen = [trait for trait in state().get("score_traits", _USUAL) or [] if trait in traits]
    state()["score_traits"] = chosen or list(traits)[:3]
    choice = ui.select(traits, label="Traits", multiple=True, with_input=True).props("use-chips")
    widgets.kept(choice, "score_traits")


def _begin() -> str:
    model = state()["score_model"]
    if not (traits := list(state()["score_traits"] or [])):
        raise socialcore.SocialcoreError("Choose one trait or more.")
    photos = widgets.use("score_photos", "some photos")

    def task(job: work.Job) -> None:
        scorer = socialcore.load_model(model).select(traits)
        job.notes += scorer.notice.split("\n\n")
        tables = []
        for table in scorer.stream(photos, details=True):
            tables.append(table)
            job.add_rows(table)
        if not tables:
            raise socialcore.SocialcoreError("None of these files is a photo.")
        for suffix in ("xlsx", "csv"):
            socialcore.write_scores(pd.concat(tables), f"{job.folder}/scores.{suffix}", scorer)

    folder = work.new_folder("scores")
    words = ["score", photos, f"--model={model}", *(f"--trait={trait}" for trait in traits)]
    title = f"{work.short(photos)}. {widgets.models()[model]}"
    work.start(folder, title, [*words, "--details", f"--output={folder}/again.xlsx"], task)
    return folder


def _table(job: work.Job) -> None:
    widgets.table(lambda: list(map(_row, job.rows)), lambda: len(job.rows))


def _row(scored: dict[str, Any]) -> dict[str, Any]:
    names = list(scored)
    file = scored["file"]
    remark = socialcore.describe_flags(scored["flags"])
    return {
        "": widgets.picture_of(file, 128),
        "Photo": "/".join(Path(file).parts[2:]),
        **{f"{trait} ": scored[trait] for trait in names[3 : names.index("flags")]},
        "Remarks": remark if scored["status"] == "ok" else f"Not scored: {scored['status']}.",
    }


def _downloads(job: work.Job) -> None:
    scored = sum(row["status"] == "ok" for row in job.rows)
    ui.label(f"Photos scored: {scored:,} of {len(job.rows):,}.").props("role=status")
    ui.label(
        "A score is the predicted mean rating: from 0 to 100 for the ready model, and on your "
        "raters' scale for your own. A photo with a remark has less sure scores."
    ).classes("hint")
    with ui.row():
        widgets.download("Download for Excel", f"{job.folder}/scores.xlsx")
        widgets.download("Download as CSV", f"{job.folder}/scores.csv")
