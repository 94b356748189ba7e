"""The forms that options take. They are needed before any library is loaded."""

from collections.abc import Sequence
from typing import Literal

LossName = Literal["cross-entropy", "cost-sensitive", "focal", "dice", "tversky", "focal-tversky"]
OptimizerName = Literal["adam", "sgd"]
Pair = str | Sequence[Sequence[float]]


def pair_text(pair: Pair) -> str:
    """As `--pair` is typed."""
    return pair if isinstance(pair, str) else "=".join(",".join(map(str, point)) for point in pair)
