"""The cheap look that decides where the full network runs. It reads every pixel, since a hairline is in no fewer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.segmentation.layers import Convolution, Residual, doubled, local_mean

CELL_PX = 16
FILTERS, FILTER_PX, FILTER_STEP_PX = 24, 8, 4
GRAIN_FLOOR = 0.7  # grey levels


def grey_of(photo: Tensor) -> Tensor:
    """(n, 1, h, w) of (n, 3, h, w) RGB, with OpenCV's weights."""
    return (0.299 * photo[:, :1] + 0.587 * photo[:, 1:2] + 0.114 * photo[:, 2:]).round().contiguous()


class Scout(nn.Module):
    """(n, 1, h, w) uint8 grey to (n, 1, h / 16, w / 16) logits that a crack touches the cell."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Parameter(torch.randn(FILTERS, 1, FILTER_PX, FILTER_PX) / FILTER_PX)
        self.fine = nn.Sequential(
            Convolution(FILTERS, 32, stride=2),
            Residual(Convolution(32, 32)),
            Convolution(32, 48, stride=2),
            Residual(Convolution(48, 48)),
        )
        self.coarse = nn.Sequential(
            Convolution(48, 64, stride=2),
            Residual(Convolution(64, 64)),
            Residual(Convolution(64, 64)),
            Convolution(64, 48, 1),
        )
        self.head = nn.Sequential(Convolution(48, 32), nn.Conv2d(32, 1, 1))

    def detail(self, grey: Tensor) -> Tensor:
        """Filter responses that ignore brightness, in units of the grain round them."""
        filters = functional.normalize(self.filters - self.filters.mean((2, 3), keepdim=True), dim=(2, 3))  # type: ignore[arg-type]
        padded = functional.pad(grey.float(), [(FILTER_PX - FILTER_STEP_PX) // 2] * 4, "replicate")
        responses = functional.conv2d(padded, filters.to(memory_format=torch.channels_last), stride=FILTER_STEP_PX)
        by_place = responses.permute(0, 2, 3, 1).contiguous().relu_()
        grain = 2 * local_mean(by_place.mean(3)[:, None], 4) + GRAIN_FLOOR
        return (by_place * grain.reciprocal().reshape(*by_place.shape[:3], 1)).permute(0, 3, 1, 2)

    def forward(self, grey: Tensor) -> Tensor:
        with torch.autocast(grey.device.type, enabled=False):  # in 16 bits, brightness would leak through
            detail = self.detail(grey)
        features = self.fine(detail.to(self.head.get_parameter("1.weight").dtype))
        return self.head(features + doubled(self.coarse(features)))
