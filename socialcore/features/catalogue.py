"""One record for each network that is not simply a hub name. Standard library only."""

from dataclasses import dataclass
from typing import Literal

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Network:
    title: str
    task: Literal["objects", "identity", "landmarks"]
    builder: str
    """`module:function` that makes the architecture, without weights."""
    layers: dict[str, str]
    """The paper's layer names, shallow to deep, and the module whose output each one is."""
    licence: str
    torchvision_weights: str | None = None
    """Where this is None, the recipe has to name a weights file."""
    size: tuple[int, int] = (224, 224)
    """Height and width."""
    mean: tuple[float, ...] = IMAGENET_MEAN
    """Of RGB on 0-1, like `std`."""
    std: tuple[float, ...] = IMAGENET_STD
    key_names: dict[str, str] | None = None
    """Module names in the publisher's file, where they differ from the architecture's."""
    trained_here: bool = False
    """The workflow trains it from scratch, unless the recipe names a weights file."""
    cpu_batch: int | None = None
    """For maps so large that a usual batch would take fresh pages from the system at each layer."""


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

NETWORKS = {
    "vgg16": Network(
        "VGG16",
        "objects",
        "socialcore.features.torchvision_networks:vgg16",
        _VGG_LAYERS,
        _IMAGENET_TERMS,
        torchvision_weights="VGG16_Weights.IMAGENET1K_V1",
        cpu_batch=2,
    ),
    "alexnet": Network(
        "AlexNet",
        "objects",
        "socialcore.features.torchvision_networks:alexnet",
        _ALEXNET_LAYERS,
        _IMAGENET_TERMS,
        torchvision_weights="AlexNet_Weights.IMAGENET1K_V1",
    ),
    "inception": Network(
        "Inception (GoogLeNet)",
        "objects",
        "socialcore.features.torchvision_networks:googlenet",
        {"conv1": "conv1", "conv2": "conv3"}
        | {f"inception_{block}": f"inception{block}" for block in _INCEPTION_BLOCKS}
        | {"pool5": "avgpool"},
        _IMAGENET_TERMS,
        torchvision_weights="GoogLeNet_Weights.IMAGENET1K_V1",
        mean=(0.5, 0.5, 0.5),  # what torchvision's transform_input turns ImageNet's into
        std=(0.5, 0.5, 0.5),
    ),
    "vgg_face": Network(
        "VGG-Face",
        "identity",
        "socialcore.features.torchvision_networks:vgg16",
        _VGG_LAYERS,
        "Oxford VGG's terms: non-commercial research",
        mean=(129.1863 / 255, 104.7624 / 255, 93.5940 / 255),
        std=(1 / 255, 1 / 255, 1 / 255),
        key_names=_VGG_FACE_KEYS,
        cpu_batch=2,
    ),
    "siamese": Network(
        "Siamese network",
        "identity",
        "socialcore.features.trained_networks:siamese",
        {name: name for name in ("conv1", "conv2", "conv3", "fc")},
        "Trained here, so under the terms of its training photos",
        size=(56, 46),
        trained_here=True,
    ),
    "landmark_net": Network(
        "Landmark network",
        "landmarks",
        "socialcore.features.trained_networks:landmark_net",
        {name: name for name in (*_LANDMARK_LAYERS, "fc")},
        "Trained here on dlib's landmarks, whose model rules out commercial use",
        size=(64, 64),
        trained_here=True,
    ),
}
