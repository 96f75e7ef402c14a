"""torchvision's architectures, without weights."""

from torch import nn
from torchvision import models


def vgg16() -> nn.Module:
    network: nn.Module = models.vgg16(init_weights=False)
    return network


def alexnet() -> nn.Module:
    network: nn.Module = models.alexnet()
    return network


def googlenet() -> nn.Module:
    network: nn.Module = models.googlenet(aux_logits=False, init_weights=False)
    return network
