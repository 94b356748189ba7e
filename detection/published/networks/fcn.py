"""The modified fully convolutional network of Meng, Zhu, Chen and Qu (2021), section 3.3."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.published.networks.parts import extra
from detection.segmentation.layers import Convolution, doubled
from detection.segmentation.scout import grey_of

STAGE_LAYERS = (2, 2, 4, 4)  # VGG-19's convolutions before each of its first four poolings
STAGE_CHANNELS, SKIP_CHANNELS = (64, 128, 256, 512), (16, 32, 48, 48)
DROPOUT = 0.6  # the paper keeps 0.4
DILATIONS = (2, 4, 2, 4)
PYRAMID_BINS, PYRAMID_CHANNELS = (1, 2, 4, 8), 64
START_DEVIATION = 0.01
GREY_MEAN, GREY_DEVIATION = 0.449, 0.226  # ImageNet's


def preprocessed(photo: Tensor) -> Tensor:
    """Grey, its dark part by Otsu's threshold, and how far that part lies below the threshold."""
    grey = grey_of(photo)
    levels = [cv2.threshold(one, 0, 1, cv2.THRESH_OTSU)[0] for one in grey[:, 0].cpu().numpy().astype(np.uint8)]
    below = (grey.new_tensor(levels)[:, None, None, None] - grey) / 255
    channels = [(grey / 255 - GREY_MEAN) / GREY_DEVIATION, (below >= 0).float(), below.relu() / GREY_DEVIATION]
    return torch.cat(channels, 1).contiguous(memory_format=torch.channels_last)


def normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))


class DilatedFcn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        vgg = extra("torchvision.models.vgg")
        layers = iter(vgg.make_layers(vgg.cfgs["E"]))
        self.stages = nn.ModuleList()
        for count in STAGE_LAYERS:
            self.stages.append(nn.Sequential(*(next(layers) for _ in range(2 * count))))
            next(layers)  # the pooling comes after the skip
        wide, (full, half, quarter, eighth) = STAGE_CHANNELS[-1], SKIP_CHANNELS
        self.dilated = nn.Sequential(
            nn.Dropout(DROPOUT),
            *(normalised(nn.Conv2d(wide, wide, 3, 1, step, step, bias=False)) for step in DILATIONS),
        )
        self.pyramid = nn.ModuleList(
            nn.Sequential(nn.AdaptiveMaxPool2d(bins), nn.Conv2d(wide, PYRAMID_CHANNELS, 1), nn.ReLU(inplace=True))
            for bins in PYRAMID_BINS
        )
        self.sub_pixel = nn.Sequential(
            Convolution(wide + len(PYRAMID_BINS) * PYRAMID_CHANNELS, 16 * quarter, 1), nn.PixelShuffle(4)
        )
        self.skips = nn.ModuleList(Convolution(*pair, 1) for pair in zip(STAGE_CHANNELS, SKIP_CHANNELS, strict=True))
        self.deconvolutions = nn.ModuleList(
            normalised(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False))
            for inputs, outputs in ((2 * quarter + eighth, half), (2 * half, full))
        )
        self.head = nn.Conv2d(2 * full, 1, 3, padding=1)
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and name.startswith("stages"):
                nn.init.kaiming_normal_(layer.weight)
            elif isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.trunc_normal_(layer.weight, 0, START_DEVIATION, -2 * START_DEVIATION, 2 * START_DEVIATION)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    @property
    def watched(self) -> nn.Module:
        return self.stages[2]

    def start_from(self, weights: dict[str, Tensor]) -> None:
        """VGG-19's or VGG-16's. The two layers that VGG-16 lacks start by passing their input on unchanged."""
        numbers = sorted({int(name.split(".")[1]) for name in weights if name.startswith("features.")})
        stored = [(weights[f"features.{number}.weight"], weights[f"features.{number}.bias"]) for number in numbers]
        depth = (len(stored) - 4) // 3  # of each of its last three stages
        kernels, bias = stored[0]
        stored[0] = functional.pad(kernels.sum(1, keepdim=True), (0, 0, 0, 0, 0, 2)), bias  # only grey counts at first
        for stage in self.stages:
            for place, layer in enumerate(layer for layer in stage.children() if isinstance(layer, nn.Conv2d)):
                passing = nn.init.dirac_(torch.empty_like(layer.weight)), torch.zeros(layer.out_channels)
                kernels, bias = stored.pop(0) if place < depth else passing
                layer.load_state_dict({"weight": kernels, "bias": bias})

    def forward(self, photo: Tensor) -> Tensor:
        features, skips = preprocessed(photo), []
        for stage, skip in zip(self.stages, self.skips, strict=True):
            features = stage(features)
            skips.append(skip(features))
            features = functional.max_pool2d(features, 2)
        features = self.dilated(features)
        pooled = [functional.interpolate(level(features), features.shape[2:]) for level in self.pyramid]
        features = torch.cat([self.sub_pixel(torch.cat([features, *pooled], 1)), doubled(skips.pop()), skips.pop()], 1)
        for deconvolution in self.deconvolutions:
            features = torch.cat([deconvolution(features), skips.pop()], 1)
        return self.head(features)
