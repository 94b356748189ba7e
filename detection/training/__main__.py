"""`python -m detection.training DATA OUT` makes the model that ships with CrackTwin."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer

from detection.segmentation.devices import choose_device
from detection.training.recipe import ROUND_STEPS, make_shipped_model
from schemas.runner import Runner
from schemas.workspace import Workspace


def main(data: Path, out: Path, steps: int = sum(ROUND_STEPS)) -> None:
    """Train on the public sets below DATA, keeping the checkpoints and cracknet.safetensors in OUT."""
    from huggingface_hub import hf_hub_download

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    workspace, device = Workspace(out), choose_device("auto")
    with workspace.locked(), ThreadPoolExecutor(2) as executor:
        model = make_shipped_model(
            data,
            lambda name: Path(hf_hub_download(name, "model.safetensors")),
            steps,
            device,
            workspace,
            Runner(executor, 2),
        )
        workspace.write(out / "cracknet.safetensors", model.stored())


if __name__ == "__main__":
    typer.run(main)
