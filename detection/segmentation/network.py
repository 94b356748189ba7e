"""The segmentation network: a narrow U-Net that reads every pixel but computes at half size and below."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS = (16, 32, 48, 64, 96)
STRIDE_PX = 2 ** len(CHANNELS)  # an input's sides must be multiples of this
CONTRAST_CELL_PX = 8
CONTRAST_FLOOR = 0.008  # two grey levels: keeps the sensor noise of a blank surface from being amplified


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=(size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def local_mean(image: Tensor) -> Tensor:
    cells = functional.avg_pool2d(image, CONTRAST_CELL_PX)
    smooth = functional.avg_pool2d(cells, 3, stride=1, padding=1, count_include_pad=False)
    return functional.interpolate(smooth, scale_factor=CONTRAST_CELL_PX, mode="bilinear")


def local_contrast(rgb: Tensor) -> Tensor:
    """Detail in units of the surrounding grain, so that a hairline looks alike in sun and in shade."""
    grey = (rgb[:, 0:1] + rgb[:, 1:2] + rgb[:, 2:3]).contiguous() / 3
    detail = grey - local_mean(grey)
    return (detail / (2 * (local_mean(detail.abs()) + CONTRAST_FLOOR))).clamp(-4, 4)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = features + self.body(features)
        return result


class CrackNet(nn.Module):
    """(n, 3, h, w) RGB in 0..1 to (n, 1, h, w) logits."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(CHANNELS))
        self.stem = convolution(4, CHANNELS[0], size=4, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(convolution(fine, coarse, stride=2), *(Residual(coarse) for _ in range(depth)))
            for (fine, coarse), depth in zip(steps, (1, 2, 2, 1), strict=True)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.blend = nn.ModuleList([nn.ReLU(inplace=True), *(convolution(fine, fine) for fine, _ in steps[1:])])
        self.head = nn.Conv2d(CHANNELS[0], 4, 3, padding=1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3.0)  # cracks are rare: start from that prior

    def forward(self, rgb: Tensor) -> Tensor:
        inputs = torch.cat([2 * rgb - 1, local_contrast(rgb)], dim=1)
        levels = [self.stem(inputs.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, blend in zip(reversed(self.narrow), reversed(self.blend), strict=True):
            features = blend(functional.interpolate(narrow(features), scale_factor=2.0) + levels.pop())
        return functional.pixel_shuffle(self.head(features), 2)
