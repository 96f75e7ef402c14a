"""One record a network, and one a kind of feature set. Standard library only."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from socialcore.common.references import CHICAGO, Journal, Proceedings, Reference

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Kind(NamedTuple):
    extractor: str
    """`module:name`, imported by name so that editing one kind's code rebuilds no other."""
    title: str = ""
    citation: Reference | None = None


KINDS = {
    "network": Kind("socialcore.features.network:Extractor"),
    "geometry": Kind(
        "socialcore.features.geometry:extract",
        "4,592 geometric and skin features",
        CHICAGO,
    ),
    "dlib_descriptor": Kind(
        "socialcore.features.dlib_descriptor:extract",
        "dlib's 128-value face descriptor",
        Reference(
            "King, D. E.",
            2009,
            "Dlib-ml: A machine learning toolkit",
            Journal("Journal of Machine Learning Research", 10, None, "1755–1758"),
        ),
    ),
    "pixels": Kind("socialcore.features.pixels:extract", "grey pixels"),
}


class HubWeights(NamedTuple):
    """A hub repository's `model.safetensors`, for an architecture that is built here."""

    repository: str
    revision: str
    sha256: str
    same_as: str
    """torchvision's file of the same weights, which serves if it has been downloaded."""


@dataclass(frozen=True)
class Network:
    title: str
    licence: str
    citation: Reference | None = None
    family: Literal["objects", "faces", "hub"] = "hub"
    """What the layer sweep counts it among."""
    builder: str | None = None
    """`module:function` that makes the architecture, without weights. None for a hub model."""
    layers: dict[str, str] = field(default_factory=dict)
    """The paper's layer names, shallow to deep, and the module whose output each one is."""
    loader: Literal["vit", "siglip"] | None = None
    """Which plain network runs this hub model's blocks without importing transformers."""
    hub_weights: HubWeights | None = None
    torchvision_weights: str | None = None
    """Where both are None, the recipe has to name a weights file."""
    size: tuple[int, int] = (224, 224)
    """Height and width."""
    mean: tuple[float, ...] = IMAGENET_MEAN
    """Of RGB on 0-1, like `std`."""
    std: tuple[float, ...] = IMAGENET_STD
    key_names: dict[str, str] = field(default_factory=dict)
    """Module names in the publisher's file, where they differ from the architecture's."""
    trained_here: bool = False
    """Whether it is trained from scratch, unless the recipe names a weights file."""

    @property
    def computation(self) -> dict[str, Any]:
        """The fields that a feature's value depends on."""
        words = ("title", "licence", "citation", "family", "trained_here")
        return {key: value for key, value in vars(self).items() if key not in words}


_VGG_CONVOLUTIONS = {
    "conv1_1": 0, "conv1_2": 2, "conv2_1": 5, "conv2_2": 7,
    "conv3_1": 10, "conv3_2": 12, "conv3_3": 14, "conv4_1": 17, "conv4_2": 19, "conv4_3": 21,
    "conv5_1": 24, "conv5_2": 26, "conv5_3": 28,
}  # fmt: skip
# A layer is taken after its ReLU, which is the next module.
_VGG_LAYERS = {name: f"features.{index + 1}" for name, index in _VGG_CONVOLUTIONS.items()}
_VGG_LAYERS |= {"fc6": "classifier.1", "fc7": "classifier.4"}
_VGG_FACE_KEYS = {name: f"features.{index}" for name, index in _VGG_CONVOLUTIONS.items()}
_VGG_FACE_KEYS |= {"fc6": "classifier.0", "fc7": "classifier.3"}
_ALEXNET_LAYERS = {f"conv{n}": f"features.{i}" for n, i in enumerate((1, 4, 7, 9, 11), start=1)}
_ALEXNET_LAYERS |= {"fc6": "classifier.2", "fc7": "classifier.5"}
_INCEPTION_BLOCKS = ("3a", "3b", "4a", "4b", "4c", "4d", "4e", "5a", "5b")
_LANDMARK_LAYERS = [f"conv{block}_{index}" for block in (1, 2, 3, 4) for index in (1, 2)]
_IMAGENET_TERMS = "torchvision's ImageNet weights; ImageNet is for non-commercial research"

_SIGLIP2 = Network(
    "SigLIP 2 B/16",
    "Apache 2.0",
    Reference(
        "Tschannen, M. and others",
        2025,
        "SigLIP 2: Multilingual vision-language encoders with improved semantic "
        "understanding, localization, and dense features",
        "arXiv:2502.14786",
    ),
    loader="siglip",
)
NETWORKS = {
    "facebook/dinov2-small": Network(
        "DINOv2-S/14",
        "Apache 2.0",
        Reference(
            "Oquab, M. and others",
            2023,
            "DINOv2: Learning robust visual features without supervision",
            "arXiv:2304.07193",
        ),
        loader="vit",
    ),
    "google/vit-base-patch16-224": Network(
        "ViT-B/16",
        "Apache 2.0",
        Reference(
            "Dosovitskiy, A. and others",
            2021,
            "An image is worth 16x16 words: Transformers for image recognition at scale",
            "arXiv:2010.11929",
        ),
        loader="vit",
    ),
    "google/siglip-base-patch16-224": Network(
        "SigLIP B/16",
        "Apache 2.0",
        Reference(
            "Zhai, X. and Mustafa, B. and Kolesnikov, A. and Beyer, L.",
            2023,
            "Sigmoid loss for language image pre-training",
            "arXiv:2303.15343",
        ),
    ),
    "google/siglip2-base-patch16-224": _SIGLIP2,
    "google/siglip2-large-patch16-256": replace(_SIGLIP2, title="SigLIP 2 L/16"),
    "microsoft/resnet-50": Network(
        "ResNet-50",
        "Apache 2.0",
        Reference(
            "He, K. and Zhang, X. and Ren, S. and Sun, J.",
            2016,
            "Deep residual learning for image recognition",
            "arXiv:1512.03385",
        ),
    ),
    "vgg16": Network(
        "VGG16",
        _IMAGENET_TERMS,
        Reference(
            "Simonyan, K. and Zisserman, A.",
            2015,
            "Very deep convolutional networks for large-scale image recognition",
            "arXiv:1409.1556",
        ),
        "objects",
        "socialcore.features.torchvision_networks:vgg16",
        _VGG_LAYERS,
        hub_weights=HubWeights(
            "timm/vgg16.tv_in1k",
            "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
            "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
            "vgg16-397923af.pth",
        ),
        key_names={"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"},
    ),
    "alexnet": Network(
        "AlexNet",
        _IMAGENET_TERMS,
        Reference(
            "Krizhevsky, A.",
            2014,
            "One weird trick for parallelizing convolutional neural networks",
            "arXiv:1404.5997",
        ),
        "objects",
        "socialcore.features.torchvision_networks:alexnet",
        _ALEXNET_LAYERS,
        torchvision_weights="AlexNet_Weights.IMAGENET1K_V1",
    ),
    "inception": Network(
        "Inception (GoogLeNet)",
        _IMAGENET_TERMS,
        Reference(
            "Szegedy, C. and others", 2015, "Going deeper with convolutions", "arXiv:1409.4842"
        ),
        "objects",
        "socialcore.features.torchvision_networks:googlenet",
        {"conv1": "conv1", "conv2": "conv3"}
        | {f"inception_{block}": f"inception{block}" for block in _INCEPTION_BLOCKS}
        | {"pool5": "avgpool"},
        torchvision_weights="GoogLeNet_Weights.IMAGENET1K_V1",
        mean=(0.5, 0.5, 0.5),  # what torchvision's transform_input turns ImageNet's into
        std=(0.5, 0.5, 0.5),
    ),
    "vgg_face": Network(
        "VGG-Face",
        "Oxford VGG's terms: non-commercial research",
        Reference(
            "Parkhi, O. M. and Vedaldi, A. and Zisserman, A.",
            2015,
            "Deep face recognition",
            Proceedings("British Machine Vision Conference"),
        ),
        "faces",
        "socialcore.features.torchvision_networks:vgg16",
        _VGG_LAYERS,
        mean=(129.1863 / 255, 104.7624 / 255, 93.5940 / 255),
        std=(1 / 255, 1 / 255, 1 / 255),
        key_names=_VGG_FACE_KEYS,
    ),
    "siamese": Network(
        "Siamese network",
        "Trained here, so under the terms of its training photos",
        family="faces",
        builder="socialcore.features.trained_networks:siamese",
        layers={name: name for name in ("conv1", "conv2", "conv3", "fc")},
        size=(56, 46),
        trained_here=True,
    ),
    "landmark_net": Network(
        "Landmark network",
        "Trained here on dlib's landmarks, whose model rules out commercial use",
        family="faces",
        builder="socialcore.features.trained_networks:landmark_net",
        layers={name: name for name in (*_LANDMARK_LAYERS, "fc")},
        size=(64, 64),
        trained_here=True,
    ),
}


def network_of(name: str | None) -> Network:
    """Return a network's record. An unlisted name is a hub model, or a folder that holds one."""
    return NETWORKS.get(str(name)) or Network(str(name), "its publisher's terms")


def code_of(kind: str, network: str | None) -> list[str]:
    """Return the `module:name`s that compute a feature set."""
    record = network_of(network)
    return [KINDS[kind].extractor, *filter(None, [record.builder])]
