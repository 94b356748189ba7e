"""`python -m detection.training DATA OUT` trains the network that ships with CrackTwin."""

import logging
from pathlib import Path

import torch
import typer

from detection.training.crops import Crops
from detection.training.loop import train


def main(data: Path, out: Path, steps: int = 36_000) -> None:
    """Train on the sets below DATA, keeping the checkpoint and the weights in OUT."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_flush_denormal(True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    print(train(Crops(data).batch, out, steps, device))


if __name__ == "__main__":
    typer.run(main)
