"""The commands that take labelled photos."""

from pathlib import Path
from typing import Annotated, Any

import typer

import twin_plugin
from schemas.options import LossName, OptimizerName
from twin_plugin import cli
from twin_plugin.cli.options import Device, Labelled, Labels, ModelFile, Out
from twin_plugin.cli.running import run

START = (
    "'default' or a model to fine-tune. Or a published method: cascade, unet-4x32, mobilenet, dilated-fcn, alexnet, "
    "vgg16, vgg16-bn-prelu and more. An unknown name lists them all."
)


def of_methods(metavar: str | None, words: str) -> Any:
    return typer.Option(
        metavar=metavar, help=words, rich_help_panel="Published methods: without these, as in the paper"
    )


def train(
    data: Labelled,
    out: Out,
    val: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Photos to calibrate on. Otherwise some are held out.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME|FILE", help=START)] = "default",
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="2,000, or 20,000 from scratch. For a method, the paper's.")
    ] = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Cross-validate: train K models.")] = None,
    label: Labels = None,
    device: Device = "auto",
    minutes: Annotated[
        float | None, of_methods("X", "Stop after this long. The papers' steps take days on a CPU.")
    ] = None,
    loss: Annotated[LossName | None, of_methods(None, "What training makes small.")] = None,
    optimizer: Annotated[OptimizerName | None, of_methods(None, "SGD has a momentum of 0.9.")] = None,
    rate: Annotated[float | None, of_methods("X", "The learning rate.")] = None,
    batch: Annotated[int | None, of_methods("N", "Patches in a step.")] = None,
    patch_px: Annotated[int | None, of_methods("N", "The side of the patches that a photo is cut into.")] = None,
    input_px: Annotated[int | None, of_methods("N", "The side that a classifier gets them at.")] = None,
    backbone: Annotated[str | None, of_methods("REPO|FILE", "ImageNet weights, as timm publishes them.")] = None,
    classifier: Annotated[Path | None, of_methods("FILE", "A trained one, to pick a segmenter's patches.")] = None,
) -> None:
    """Fine-tune the detector on your own labelled photos, or train a published method."""
    run(
        lambda progress: twin_plugin.train(
            data,
            out=out,
            val=val or (),
            model=model,
            from_scratch=from_scratch,
            steps=steps,
            folds=folds,
            minutes=minutes,
            loss=loss,
            optimizer=optimizer,
            rate=rate,
            batch=batch,
            patch_px=patch_px,
            input_px=input_px,
            backbone=backbone,
            classifier=classifier,
            label=label or (),
            device=device,
            progress=progress,
        ),
        lambda result: cli.scores.training_summary(result, out),
    )


def evaluate(
    data: Labelled, out: Out, model: ModelFile = "default", label: Labels = None, device: Device = "auto"
) -> None:
    """Score a detector or a classifier on labelled photos."""
    run(
        lambda progress: twin_plugin.evaluate(
            data, out=out, model=model, label=label or (), device=device, progress=progress
        ),
        lambda result: cli.scores.evaluation_summary(result, out),
    )
