"""The building blocks that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class Convolution(nn.Sequential):
    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, groups: int = 1, linear: bool = False
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, size, stride, padding=(size - 1) // 2, groups=groups, bias=False),
            nn.BatchNorm2d(outputs),
            *([] if linear else [nn.ReLU(inplace=True)]),
        )

    def fold(self) -> None:
        """For inference: take the batch normalisation into the convolution."""
        convolution, normalisation = self[0], self[1]
        assert isinstance(convolution, nn.Conv2d)
        assert isinstance(normalisation, nn.BatchNorm2d)
        self[0] = fuse_conv_bn_eval(convolution, normalisation)
        del self[1]


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


class Head(nn.Conv2d):
    """Features at half size to logits at full size."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, 4, 3, padding=1)
        nn.init.constant_(self.get_parameter("bias"), -4.0)  # cracks are rare: start from that prior

    def forward(self, input: Tensor) -> Tensor:
        quads = super().forward(input).permute(0, 2, 3, 1).unflatten(3, (2, 2))
        return quads.transpose(2, 3).reshape(len(input), 1, 2 * input.shape[2], -1)  # a faster pixel shuffle


def refinement(channels: int) -> Residual:
    """A block that starts as nearly nothing, so that it does not upset pretrained layers after it."""
    convolution = Convolution(channels, channels)
    nn.init.constant_(convolution.get_parameter("1.weight"), 0.1)
    return Residual(convolution)


def doubled(features: Tensor) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):  # or CUDA would switch to 32 bits here
        return functional.interpolate(features, scale_factor=2.0)


def box_mean(image: Tensor) -> Tensor:
    """Over three by three values, of those that are there. On one channel, pooling takes several times as long."""
    for axis in (-2, -1):
        length, total = image.shape[axis], image.clone()
        total.narrow(axis, 1, length - 1).add_(image.narrow(axis, 0, length - 1))
        total.narrow(axis, 0, length - 1).add_(image.narrow(axis, 1, length - 1))
        total.narrow(axis, 0, 1).mul_(1.5)
        total.narrow(axis, length - 1, 1).mul_(1.5)
        image = total
    return image / 9


def local_mean(image: Tensor, cell: int) -> Tensor:
    """The mean over about three cells of `cell` values a side, at the image's own size."""
    cells = image.unflatten(2, (-1, cell)).sum(3).unflatten(3, (-1, cell)).sum(4) / cell**2
    smooth = functional.avg_pool2d(cells, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(smooth, scale_factor=cell, mode="bilinear")
