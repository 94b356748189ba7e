"""The U-Nets of Luo and Guo (2021), table 4.1."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.published.networks.parts import he_initialise, standardised
from detection.segmentation.layers import doubled

DROPOUT = 0.5
HEAD_BIAS = 3.0  # above what the first steps take off


def convolutions(inputs: int, outputs: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Dropout(dropout),
    )


class UNet(nn.Module):
    def __init__(self, levels: int, width: int) -> None:
        super().__init__()
        widths = [width * 2**level for level in range(levels + 1)]
        self.down = nn.ModuleList(
            convolutions(*pair, DROPOUT * (level >= levels - 1)) for level, pair in enumerate(pairwise([3, *widths]))
        )
        self.up = nn.ModuleList(
            nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(2 * wide, wide, 2), nn.ReLU(inplace=True))
            for wide in widths[-2::-1]
        )
        self.merge = nn.ModuleList(convolutions(2 * wide, wide) for wide in widths[-2::-1])
        self.head = nn.Sequential(nn.Conv2d(width, 2, 3, padding=1), nn.ReLU(inplace=True), nn.Conv2d(2, 1, 1))
        he_initialise(self)
        # The logit is the difference of two channels behind a ReLU. Drawn at random, one of them often dies at once.
        nn.init.constant_(self.head.get_parameter("0.bias"), HEAD_BIAS)
        self.head.get_parameter("2.weight").data.view(2).copy_(torch.tensor([1.0, -1.0]))

    @property
    def watched(self) -> nn.Module:
        return self.merge[-3]

    def forward(self, photo: Tensor) -> Tensor:
        levels = [self.down[0](standardised(photo))]
        for down in self.down[1:]:
            levels.append(down(functional.max_pool2d(levels[-1], 2)))
        features = levels.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            features = merge(torch.cat([levels.pop(), up(doubled(features))], 1))
        return self.head(features)
