"""The patch classifiers: features, flattened under a head."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from detection.published.networks.parts import extra, he_initialise, standardised
from detection.segmentation.layers import Convolution, Residual

MOBILENET_CHANNELS = (32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024)
IMAGENET_CLASSES = 1000
SHALLOW_CHANNELS, SHALLOW_DENSE = (32, 64, 128, 256), 192  # its figure is missing: these give the paper's 3.9 million
TRANSFER_DENSE, VGG_DENSE = 256, 4096
DROPOUT = 0.5
VGG_DENSE_NAMES = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}  # timm's, and torchvision's


class Classifier(nn.Module):
    def __init__(self, features: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.features, self.classifier = features, head

    @property
    def watched(self) -> nn.Module:
        return self.features

    def start_from(self, weights: dict[str, Tensor]) -> None:
        """All but the last layer, by torchvision's names or timm's."""
        for theirs, ours in VGG_DENSE_NAMES.items():
            weights = {name.replace(theirs, ours): value for name, value in weights.items()}
        *taken, _, _ = self.named_parameters()
        for name, value in taken:
            value.data.copy_(weights[name].view_as(value))

    def forward(self, photo: Tensor) -> Tensor:
        return self.classifier(self.features(standardised(photo)))


class Frozen(nn.Module):
    """One of timm's backbones, which training leaves as it is."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.backbone = extra("timm").create_model(name).requires_grad_(False).eval()
        self.backbone.reset_classifier(0)
        if name.startswith("vgg"):
            self.backbone.pre_logits = nn.Identity()

    def train(self, mode: bool = True) -> Self:
        return self

    def forward(self, photo: Tensor) -> Tensor:
        known = self.backbone.pretrained_cfg
        return self.backbone.forward_features(standardised(photo, known["mean"], known["std"]))


class Transferred(Classifier):
    features: Frozen

    def start_from(self, weights: dict[str, Tensor]) -> None:
        self.features.backbone.load_state_dict({name: weights[name] for name in self.features.backbone.state_dict()})

    def forward(self, photo: Tensor) -> Tensor:
        return self.classifier(self.features(photo))


def dense(inputs: int, hidden: int, classes: int, activation: Callable[[], nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(inputs, hidden), activation(), nn.Dropout(DROPOUT), nn.Linear(hidden, classes)
    )


def mobilenet(width: float, classes: int) -> Classifier:
    """Version 1, which timm has at none of the narrower widths. The paper's counts include ImageNet's last layer."""
    channels = [int(width * count) for count in MOBILENET_CHANNELS]
    layers = [Convolution(3, channels[0], stride=2)]
    for number, (inputs, outputs) in enumerate(pairwise(channels)):
        stride = 2 if number and outputs > inputs else 1
        layers += [Convolution(inputs, inputs, 3, stride, groups=inputs), Convolution(inputs, outputs, 1)]
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), *dense(channels[-1], IMAGENET_CLASSES, classes))
    return Classifier(nn.Sequential(*layers), head)


def shallow_resnet(classes: int, input_px: int) -> Classifier:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((3, *SHALLOW_CHANNELS)):
        layers += [Convolution(inputs, outputs), nn.MaxPool2d(2)]
        if outputs < SHALLOW_CHANNELS[-1]:
            layers += [Residual(Convolution(outputs, outputs), Convolution(outputs, outputs, linear=True)), nn.ReLU()]
    places = (input_px // 2 ** len(SHALLOW_CHANNELS)) ** 2
    return Classifier(nn.Sequential(*layers), dense(places * SHALLOW_CHANNELS[-1], SHALLOW_DENSE, classes))


def dense_on(backbone: str, classes: int, input_px: int) -> Transferred:
    features = Frozen(backbone)
    size = features(torch.zeros(1, 3, input_px, input_px)).numel()
    return Transferred(features, dense(size, TRANSFER_DENSE, classes))


def stock(name: str, classes: int) -> Classifier:
    """AlexNet or VGG16, as torchvision has them."""
    network = extra("torchvision.models").get_model(name, num_classes=classes)
    if name == "alexnet":
        he_initialise(network)
    pooled = [("pool", network.avgpool), ("flatten", nn.Flatten()), *network.classifier.named_children()]
    return Classifier(network.features, nn.Sequential(OrderedDict(pooled)))


def vgg16_bn_prelu(classes: int, input_px: int) -> Classifier:
    vgg = extra("torchvision.models.vgg")
    layers = vgg.make_layers(vgg.cfgs["D"], batch_norm=True)
    for number, layer in enumerate(layers):
        if isinstance(layer, nn.ReLU):
            layers[number] = nn.PReLU(layers[number - 1].num_features)
    return Classifier(layers, dense(512 * (input_px // 32) ** 2, VGG_DENSE, classes, partial(nn.PReLU, VGG_DENSE)))
