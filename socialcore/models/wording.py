"""What models and reports say about themselves."""

from socialcore.features.catalogue import NETWORKS
from socialcore.features.recipe import Recipe
from socialcore.models.model import FittedModel

IMPRESSIONS = (
    "Predicts what raters would say of a face, never what a person is like. "
    "Impressions carry the raters' stereotypes, and are unfit for decisions about people."
)
SIMULATED = "SIMULATED: fitted on simulated data, so it says nothing about real faces or raters."
PROTECTED = (
    "WARNING: this includes raters' guesses at a protected characteristic. It is fitted only for "
    "comparison with published work, and must not be used to infer that characteristic."
)
PROTECTED_TRAITS = frozenset(
    {"asian", "black", "hispanic", "islander", "middle-eastern", "native", "white", "skin-color"}
    | {"gender", "gay", "godly", "liberal"}
)

_METHODS = {
    "paper": "whitened PCA and ridge regression, with the number of components chosen on "
    "validation faces and the penalty by leave-one-out, on",
    "ridge": "ridge regression, with the penalty chosen by leave-one-out, on",
    "fusion": "a non-negative stack of ridge regressions, fitted to their leave-one-out "
    "predictions within the training faces, on",
    "finetuned": "a network fine-tuned from the PCA and ridge weights, with early stopping, on",
}
_CITATIONS = {
    "geometry": "Ma, D. S., Correll, J., & Wittenbrink, B. (2015). The Chicago Face Database. "
    "Behavior Research Methods, 47, 1122–1135.",
    "dinov2": "Oquab, M., et al. (2023). DINOv2: Learning robust visual features without "
    "supervision. arXiv:2304.07193.",
    "google/vit": "Dosovitskiy, A., et al. (2021). An image is worth 16x16 words: Transformers "
    "for image recognition at scale. arXiv:2010.11929.",
    "siglip": "Zhai, X., Mustafa, B., Kolesnikov, A., & Beyer, L. (2023). Sigmoid loss for "
    "language image pre-training. arXiv:2303.15343.",
    "vgg16": "Simonyan, K., & Zisserman, A. (2015). Very deep convolutional networks for "
    "large-scale image recognition. arXiv:1409.1556.",
}


def notice(model: FittedModel) -> str:
    """The warnings and credit that travel with a model."""
    study = model.study
    sentences = [
        SIMULATED if study["simulated"] else "",
        IMPRESSIONS,
        PROTECTED if PROTECTED_TRAITS & {trait.casefold() for trait in model.traits} else "",
        f"Data: {study['citation']}" if study["citation"] else "",
        f"Licence: {study['licence']}" if study["licence"] else "",
    ]
    return "\n\n".join(filter(None, sentences))


def describe_recipe(recipe: Recipe) -> str:
    if recipe.kind != "network":
        return {
            "geometry": "4,592 geometric and skin features",
            "dlib_descriptor": "dlib's 128-value face descriptor",
            "pixels": "grey pixels",
        }[recipe.kind]
    record = NETWORKS.get(str(recipe.network))
    details = [
        "class token" if recipe.pool == "class" else "",
        f"pooled to {recipe.pool} × {recipe.pool}" if isinstance(recipe.pool, int) else "",
        "tight crop" if recipe.crop == "tight" else "",
        "averaged with the mirror image" if recipe.mirror else "",
        "weights from a local file" if recipe.weights else "",
    ]
    detail = ", ".join(filter(None, details))
    name = f"{recipe.layer} of {record.title if record else recipe.network}"
    return f"{name} ({detail})" if detail else name


def describe_fit(model: FittedModel, method: str) -> str:
    """A phrase for a methods paragraph."""
    *others, last = (describe_recipe(block.recipe) for block in model.blocks)
    phrase = f"{_METHODS[method]} {', '.join(others) + ' and ' if others else ''}{last}"
    if model.curves:
        phrase += ", followed by a monotone calibration curve for each trait"
    if model.sharing:
        phrase += " and a radial-basis correction shared between traits"
    return phrase


def citations(model: FittedModel) -> list[str]:
    names = " ".join(block.recipe.network or block.recipe.kind for block in model.blocks)
    return [citation for key, citation in _CITATIONS.items() if key in names]
