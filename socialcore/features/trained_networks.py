"""The paper's two networks that have no published weights. socialcore/paper trains them."""

from collections import OrderedDict

from torch import nn


def siamese() -> nn.Module:
    """Build a network from (n, 3, 56, 46) to 50 values that lie close together for one person.

    The maps' sizes are those of Chopra, Hadsell and LeCun (2005). ReLU and batch normalisation
    let it train in a minute.
    """
    layers = OrderedDict[str, nn.Module](
        conv1=_convolution(3, 15, 7),
        pool1=nn.AvgPool2d(2),
        conv2=_convolution(15, 45, 6),
        pool2=nn.AvgPool2d((4, 3)),
        conv3=_convolution(45, 250, 5),
        flatten=nn.Flatten(),
        fc=nn.Linear(250, 50),
    )
    return nn.Sequential(layers)


def landmark_net() -> nn.Module:
    """Build a network from (n, 3, 64, 64) to 68 × 2 landmarks, in a frame from -1 to 1."""
    layers, channels = OrderedDict[str, nn.Module](), 3
    for block, width in enumerate((16, 32, 64, 128), start=1):
        layers[f"conv{block}_1"] = _convolution(channels, width, 3, padding=1)
        layers[f"conv{block}_2"] = _convolution(width, width, 3, padding=1)
        layers[f"pool{block}"] = nn.MaxPool2d(2)
        channels = width
    layers["flatten"] = nn.Flatten()
    layers["fc"] = nn.Sequential(nn.Linear(channels * 4 * 4, 256), nn.BatchNorm1d(256), nn.ReLU())
    layers["landmarks"] = nn.Linear(256, 68 * 2)
    return nn.Sequential(layers)


def _convolution(inputs: int, maps: int, kernel: int, padding: int = 0) -> nn.Module:
    convolution = nn.Conv2d(inputs, maps, kernel, padding=padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(maps), nn.ReLU())
