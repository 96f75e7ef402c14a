"""The report's sections on the two networks that are trained from scratch."""

from collections.abc import Mapping
from typing import Any

from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, new_figure, panel
from socialcore.report.words import count, number, paragraphs

_TITLES = {"siamese": "The Siamese network", "landmark_net": "The landmark network"}


def untrained_section(name: str, reason: str) -> Section:
    return Section(_TITLES[name], f"Not measured. {reason}")


def network_section(name: str, summary: Mapping[str, Any], shared: int) -> Section:
    """`shared` counts the study's own images among the training photos."""
    sizes, scores = summary["sizes"], summary["scores"]
    training = (
        f"It was trained from scratch on {summary['photos']}: {_part(sizes, 'train')}, for "
        f"{count(sizes['steps'], 'step')}. Its best state was chosen on "
        f"{_part(sizes, 'validation')}, and it was tested on {_part(sizes, 'test')} whom it "
        "never saw."
    )
    overlap = (
        f"These photos include {shared:,} of this study's images. The network saw no rating, but "
        "its features have met faces that their regressions are tested on."
    )
    result, error = (_siamese, "1 − AUC") if name == "siamese" else (_landmarks, "landmark error")
    text = paragraphs(result(scores), training, overlap if shared else "")
    return Section(_TITLES[name], text, [_curves(name, summary["curves"], error)])


def _part(sizes: Mapping[str, int], part: str) -> str:
    people = count(sizes[f"{part}_people"], "person", "people")
    return f"{count(sizes[f'{part}_photos'], 'photo')} of {people}"


def _siamese(scores: Mapping[str, float]) -> str:
    return (
        "Telling whether two test photos show one person, the network has an AUC of "
        f"{number(scores['auc'], 3)}, where 0.5 is chance. The distance between raw pixels has "
        f"{number(scores['pixels_auc'], 3)}. Where a person's photos come from one sitting, they "
        "share light and hair, and this is easier than recognising someone on another day."
    )


def _landmarks(scores: Mapping[str, float]) -> str:
    return (
        "On test faces that were randomly turned, scaled and shifted, the network is off by "
        f"{scores['error']:.1%} of the distance between the outer eye corners, and always "
        f"answering the mean shape is off by {scores['mean_shape_error']:.1%}.\n\nIts "
        "landmarks are model-labelled: it learns to answer as dlib does. On the faces as aligned, "
        f"with the eyes and mouth in place, it is off by {scores['aligned_error']:.1%} and "
        f"the mean shape by {scores['aligned_mean_shape_error']:.1%}."
    )


def _curves(name: str, curves: Mapping[str, list[float]], error: str) -> Panel:
    figure, (above, below) = new_figure(COLUMN, 4.2, rows=2)
    above.plot(curves["step"], curves["training_loss"], marker=".")
    below.plot(curves["step"], curves["validation_error"], marker=".", color=COLOURS[1])
    above.set(xlabel="step", ylabel="training loss", ylim=(0, None))
    below.set(xlabel="step", ylabel=f"{error}, validation", ylim=(0, None))
    caption = f"The state at the lower curve's lowest point is kept. (networks/{name}.json)"
    return panel("Training", caption, figure)
