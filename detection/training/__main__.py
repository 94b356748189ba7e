"""`python -m detection.training DATA OUT` trains the network that ships with CrackTwin."""

import logging
from pathlib import Path

import torch
import typer

from detection.segmentation.devices import choose_device
from detection.training.crops import Crops
from detection.training.loop import train


def main(data: Path, out: Path, steps: int = 36_000) -> None:
    """Train on the sets below DATA, keeping the checkpoint and the weights in OUT."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_flush_denormal(True)
    print(train(Crops(data).batch, out, steps, choose_device("auto")))


if __name__ == "__main__":
    typer.run(main)
