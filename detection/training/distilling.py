"""The teacher learns from the labels while the fast network and the scout learn from it, on the same crops."""

from torch import Tensor, nn
from torch.nn import functional

from detection.segmentation import network
from detection.segmentation.scout import Scout, grey_of
from detection.training import teacher
from detection.training.losses import imitation_loss, line_loss, scout_loss

IMITATION_WEIGHT, FEATURE_WEIGHT = 14.0, 0.25


class Classroom(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.teacher, self.network, self.scout = teacher.Teacher(), network.CrackNet(), Scout()
        channels = zip(network.DECODER_CHANNELS[:0:-1], teacher.DECODER_CHANNELS[:0:-1], strict=True)
        self.translators = nn.ModuleList(nn.Conv2d(ours, theirs, 1) for ours, theirs in channels)

    @property
    def rates(self) -> dict[nn.Module, float]:
        """The teacher's is low, so that it keeps what it knew of the world."""
        return {self.teacher: 7e-4, self.network: 2.5e-3, self.scout: 3e-3, self.translators: 2.5e-3}

    def loss(self, photos: Tensor, targets: Tensor) -> Tensor:
        theirs, ours = self.teacher.decoded(photos), self.network.decoded(photos)
        taught, logits = self.teacher.head(theirs[-1]).float(), self.network.head(ours[-1]).float()
        unlike = [
            functional.mse_loss(translate(mine), features.detach()) / (features.detach().var() + 1e-6)
            for translate, mine, features in zip(self.translators, ours, theirs, strict=False)
        ]
        return (
            line_loss(taught, targets)
            + line_loss(logits, targets)
            + IMITATION_WEIGHT * imitation_loss(logits, taught.detach())
            + FEATURE_WEIGHT * sum(unlike)
            + scout_loss(self.scout(grey_of(photos)).float(), taught.detach().sigmoid() * (taught > -2))
        )
