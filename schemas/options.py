"""The names that options take. The command line reads them before any library is loaded."""

from typing import Literal

LossName = Literal["cross-entropy", "cost-sensitive", "focal", "dice", "tversky", "focal-tversky"]
OptimizerName = Literal["adam", "sgd"]
