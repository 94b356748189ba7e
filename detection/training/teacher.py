"""A larger U-Net on the layers of EfficientNet-B0 (Tan and Le, 2019). It is slow, and only teaches the fast one."""

from itertools import pairwise

from torch import Tensor, nn

from detection.segmentation.layers import Convolution, Head, Residual, doubled, refinement
from detection.segmentation.network import network_input

# For each halving of the size: (channels, kernel, blocks) of its stages.
STAGES = ([(24, 3, 2)], [(40, 5, 2)], [(80, 3, 3), (112, 5, 3)], [(192, 5, 4), (320, 3, 1)])
ENCODER_CHANNELS = (16, 24, 40, 112, 320)
DECODER_CHANNELS = (32, 64, 96, 128, 192)


class Excitation(nn.Sequential):
    """Weighs each channel by the mean of all."""

    def __init__(self, channels: int, few: int) -> None:
        super().__init__(nn.Conv2d(channels, few, 1), nn.SiLU(), nn.Conv2d(few, channels, 1), nn.Sigmoid())

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(input.mean((2, 3), keepdim=True))


def smooth(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return Convolution(inputs, outputs, size, stride, groups, linear=True).append(nn.SiLU(inplace=True))


def block(inputs: int, outputs: int, size: int, stride: int, widening: int = 6) -> nn.Sequential:
    wide = inputs * widening
    layers = [
        *([smooth(inputs, wide, 1)] if widening > 1 else []),
        smooth(wide, wide, size, stride, wide),
        Excitation(wide, inputs // 4),
        Convolution(wide, outputs, 1, linear=True),
    ]
    return Residual(*layers) if inputs == outputs else nn.Sequential(*layers)


def encoder() -> nn.ModuleList:
    levels, inputs = [nn.Sequential(smooth(3, 32, 3, 2), block(32, 16, 3, 1, widening=1))], 16
    for stages in STAGES:
        levels.append(level := nn.Sequential())
        for outputs, size, count in stages:
            for _ in range(count):
                level.append(block(inputs, outputs, size, stride=1 if len(level) else 2))
                inputs = outputs
    return nn.ModuleList(levels)


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = encoder()
        self.contrast = Convolution(1, DECODER_CHANNELS[0], 4, 2)
        self.skip = nn.ModuleList(
            Convolution(given, wanted, 1) for given, wanted in zip(ENCODER_CHANNELS, DECODER_CHANNELS, strict=True)
        )
        self.narrow = nn.ModuleList(Convolution(coarse, fine, 1) for fine, coarse in pairwise(DECODER_CHANNELS))
        self.blend = nn.ModuleList(
            nn.Sequential(Convolution(fine, fine), *([refinement(fine)] if level else []))
            for level, fine in enumerate(DECODER_CHANNELS[:-1])
        )
        self.head = Head(DECODER_CHANNELS[0])

    def decoded(self, photo: Tensor) -> list[Tensor]:
        """The decoder's features, from a thirty-second of the size to a half."""
        (features, contrast), levels = network_input(photo).split([3, 1], dim=1), []
        for encode, skip in zip(self.encoder, self.skip, strict=True):
            features = encode(features)
            levels.append(skip(features))
        levels[0] = levels[0] + self.contrast(contrast)
        decoded = [levels.pop()]
        for narrow, blend in zip(reversed(self.narrow), reversed(self.blend), strict=True):
            decoded.append(blend(doubled(narrow(decoded[-1])) + levels.pop()))
        return decoded

    def forward(self, photo: Tensor) -> Tensor:
        return self.head(self.decoded(photo)[-1])
