"""torchvision's architectures, without weights."""

from collections import OrderedDict

from torch import nn


def vgg16() -> nn.Module:
    """Build VGG16 with torchvision's names, but without it: a GPU machine may have torch alone."""
    features, classifier, channels = nn.Sequential(), nn.Sequential(), 3
    for width, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(depth):
            features.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)])
            channels = width
        features.append(nn.MaxPool2d(2))
    for inputs in (512 * 7 * 7, 4096):
        classifier.extend([nn.Linear(inputs, 4096), nn.ReLU(inplace=True), nn.Dropout()])
    classifier.append(nn.Linear(4096, 1000))
    pooling = {"avgpool": nn.AdaptiveAvgPool2d(7), "flatten": nn.Flatten()}
    return nn.Sequential(OrderedDict(features=features, **pooling, classifier=classifier))


def alexnet() -> nn.Module:
    from torchvision import models

    network: nn.Module = models.alexnet()
    return network


def googlenet() -> nn.Module:
    from torchvision import models

    network: nn.Module = models.googlenet(aux_logits=False, init_weights=False)
    return network
