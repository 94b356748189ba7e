"""The network that outlines cracks: a U-Net on the layers of MobileNetV4-Conv-Small (Qin and others, 2024)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from detection.segmentation.layers import Convolution, Head, Residual, doubled, local_mean, refinement

STRIDE_PX = 32  # an input's sides must be multiples of this
CONTRAST_CELL_PX = 8
CONTRAST_FLOOR = 1.5  # grey levels: keeps the sensor noise of a blank surface from being amplified
ENCODER_CHANNELS = (32, 32, 64, 96, 128)
DECODER_CHANNELS = (16, 32, 48, 96, 128)
REFINEMENTS = (0, 1, 2, 0, 0)  # a classifier spends little on fine detail, and hairlines need more


def network_input(photo: Tensor) -> Tensor:
    """The colours, by ImageNet's mean and deviation, and detail in units of the grain round it.

    With that fourth channel a hairline looks alike in sun and in shade.
    """
    rgb = photo.contiguous().float()
    grey = rgb.mean(1, keepdim=True)
    detail = grey - local_mean(grey, CONTRAST_CELL_PX)
    contrast = (detail / (1.5 * (local_mean(detail.abs(), CONTRAST_CELL_PX) + CONTRAST_FLOOR))).clamp(-5, 5)
    return torch.stack([*rgb.sub_(115).div_(58).unbind(1), contrast[:, 0]], dim=3).permute(0, 3, 1, 2)


def bottleneck(inputs: int, outputs: int, before: int, within: int, widening: int) -> nn.Sequential:
    """An inverted bottleneck with depthwise kernels `before` and `within` it (0 for none). Growing halves the size."""
    wide, stride = inputs * widening, 1 if inputs == outputs else 2
    layers = [
        *([Convolution(inputs, inputs, before, groups=inputs, linear=True)] if before else []),
        Convolution(inputs, wide, 1),
        *([Convolution(wide, wide, within, stride, groups=wide)] if within else []),
        Convolution(wide, outputs, 1, linear=True),
    ]
    return Residual(*layers) if stride == 1 else nn.Sequential(*layers)


def encoder() -> nn.ModuleList:
    sixteenth = [(64, 96, 5, 5, 3), *[(96, 96, 0, 3, 2)] * 4, (96, 96, 3, 0, 4)]
    last = [
        (96, 128, 3, 3, 6),
        (128, 128, 5, 5, 4),
        (128, 128, 0, 5, 4),
        (128, 128, 0, 5, 3),
        *[(128, 128, 0, 3, 4)] * 2,
    ]
    return nn.ModuleList(
        [
            Convolution(4, 32, stride=2),
            nn.Sequential(Convolution(32, 32, stride=2), Convolution(32, 32, 1)),
            nn.Sequential(Convolution(32, 96, stride=2), Convolution(96, 64, 1)),
            nn.Sequential(*(bottleneck(*block) for block in sixteenth)),
            nn.Sequential(*(bottleneck(*block) for block in last)),
        ]
    )


class CrackNet(nn.Module):
    """(n, 3, h, w) uint8 RGB to (n, 1, h, w) logits."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = encoder()
        self.refine = nn.ModuleList(
            nn.Sequential(*(refinement(channels) for _ in range(count)))
            for channels, count in zip(ENCODER_CHANNELS, REFINEMENTS, strict=True)
        )
        self.skip = nn.ModuleList(
            nn.Identity() if given == wanted else Convolution(given, wanted, 1, linear=True)
            for given, wanted in zip(ENCODER_CHANNELS, DECODER_CHANNELS, strict=True)
        )
        self.narrow = nn.ModuleList(
            Convolution(coarse, fine, 1, linear=True) for fine, coarse in pairwise(DECODER_CHANNELS)
        )
        self.blend = nn.ModuleList(
            [nn.ReLU(inplace=True), *(Convolution(fine, fine) for fine in DECODER_CHANNELS[1:-1])]
        )
        self.head = Head(DECODER_CHANNELS[0])

    @property
    def watched(self) -> nn.Module:
        """The layer that heat maps show."""
        return self.blend[2]

    def decoded(self, photo: Tensor) -> list[Tensor]:
        """The decoder's features, from a thirty-second of the size to a half."""
        features, levels = network_input(photo).to(self.head.weight.dtype), []
        for encode, refine, skip in zip(self.encoder, self.refine, self.skip, strict=True):
            features = refine(encode(features))
            levels.append(skip(features))
        decoded = [levels.pop()]
        for narrow, blend in zip(reversed(self.narrow), reversed(self.blend), strict=True):
            decoded.append(blend(doubled(narrow(decoded[-1])).add_(levels.pop())))
        return decoded

    def forward(self, photo: Tensor) -> Tensor:
        return self.head(self.decoded(photo)[-1])
