"""The `cracktwin` commands."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import typer

import twin_plugin
from schemas.runner import Progress
from schemas.workspace import Workspace
from twin_plugin.cli.progress import progress_display
from twin_plugin.cli.summary import (
    detection_summary,
    evaluation_summary,
    inspection_summary,
    survey_summary,
    training_summary,
)

Result = TypeVar("Result")
UNUSABLE_INPUT, CHOICE_NEEDED, INTERRUPTED = 2, 3, 130
COLLECT_EVERY = 500_000  # objects

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Photos = Annotated[
    list[Path], typer.Argument(metavar="PHOTOS...", help="Photos, folders that are searched for them, or videos.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results. Run again to resume.")]
ControlFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Surveyed points marked in photos (gcp_list.txt).")
]
Cameras = Annotated[
    Path | None, typer.Option(metavar="PATH", help="Cameras solved by COLMAP, ODM, OpenSfM, Metashape or Pix4D.")
]
MeshFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A mesh that was made from those cameras.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the network runs.")]
ModelFile = Annotated[str, typer.Option(metavar="NAME|FILE", help="'default', or a model from 'cracktwin train'.")]
Labelled = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="Folders with images/ and masks/, COCO files, or folders of LabelMe files."),
]
Labels = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A COCO or LabelMe class that is a crack. May be repeated.")
]


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal, nor fail in its encoding."""
    text = text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def run(job: Callable[[Progress], Result], summary: Callable[[Result, Workspace], Iterable[str]], out: Path) -> None:
    # Threads that spin while they wait for each other make a run fifty times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # Loading the libraries makes a million objects that stay, and searching them for cycles takes a fifth of the start.
    gc.set_threshold(COLLECT_EVERY)
    atexit.register(gc.freeze)
    try:
        with progress_display() as progress:
            result = job(progress)
    except twin_plugin.InputError as error:
        print(printable(str(error)), file=sys.stderr)
        raise typer.Exit(CHOICE_NEEDED if isinstance(error, twin_plugin.ChoiceNeeded) else UNUSABLE_INPUT) from None
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on from here.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    typer.echo(printable("\n".join(summary(result, Workspace(out)))))


@app.callback(invoke_without_command=True)
def main(show_version: Annotated[bool, typer.Option("--version", help="Print the version and stop.")] = False) -> None:
    """Drone photos in, cracks in the owner's IFC model out."""
    if show_version:
        typer.echo(f"cracktwin {version('cracktwin')}")
        raise typer.Exit


@app.command()
def inspect(
    photos: Photos,
    out: Out,
    ifc: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="The owner's .ifc or .ifczip. Without it, a new file is made.")
    ] = None,
    control: ControlFile = None,
    cameras: Cameras = None,
    mesh: MeshFile = None,
    candidate: Annotated[
        int | None, typer.Option(metavar="N", help="After status 3: the picture in DIR/candidates that is right.")
    ] = None,
    element: Annotated[
        str | None, typer.Option(metavar="GUID|NAME", help="The element of the model that was photographed.")
    ] = None,
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="x,y,z=X,Y,Z", help="A point of the surface and the same in the model. Give three."),
    ] = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier inspection of the same structure.")
    ] = None,
    standard: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Grade by en1992:XC3, aci224:humid, aashto:1130, bre251, mm:0.2/0.4..."),
    ] = None,
    grading: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV of elements with standards of their own.")
    ] = None,
    aim_mm: Annotated[
        float | None, typer.Option(metavar="X", help="List the places where a crack this fine could be missed.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(metavar="CELSIUS", help="Of the structure, for the record.")
    ] = None,
    model: ModelFile = "default",
    device: Device = "auto",
    ifc_proxies: Annotated[
        bool, typer.Option("--ifc-proxies", help="In IFC4X3, write proxies instead of surface features.")
    ] = False,
) -> None:
    """The main job: photos in, cracks in an IFC model out."""
    run(
        lambda progress: twin_plugin.inspect(
            photos,
            out=out,
            ifc=ifc,
            control=control,
            cameras=cameras,
            mesh=mesh,
            candidate=candidate,
            element=element,
            pair=pair or (),
            previous=previous,
            standard=standard,
            grading=grading,
            aim_mm=aim_mm,
            temperature=temperature,
            model=model,
            device=device,
            ifc_proxies=ifc_proxies,
            progress=progress,
        ),
        inspection_summary,
        out,
    )


@app.command()
def detect(
    photos: Photos,
    out: Out,
    model: ModelFile = "default",
    mm_per_px: Annotated[
        float | None, typer.Option(metavar="X", help="The size of a pixel, for widths in millimetres.")
    ] = None,
    device: Device = "auto",
) -> None:
    """2D only: masks, centre lines and widths for each photo."""
    run(
        lambda progress: twin_plugin.detect(
            photos, out=out, model=model, mm_per_px=mm_per_px, device=device, progress=progress
        ),
        detection_summary,
        out,
    )


@app.command()
def reconstruct(
    photos: Photos,
    out: Out,
    control: ControlFile = None,
    cameras: Cameras = None,
    mesh: MeshFile = None,
    until: Annotated[Literal["cameras", "mesh"], typer.Option(help="The last thing to make.")] = "mesh",
) -> None:
    """3D only: cameras, a dense cloud and a mesh."""
    run(
        lambda progress: twin_plugin.reconstruct(
            photos, out=out, control=control, cameras=cameras, mesh=mesh, until=until, progress=progress
        ),
        survey_summary,
        out,
    )


@app.command()
def demo(out: Out = Path("cracktwin-demo")) -> None:
    """The main job on a small flight that it renders itself."""
    run(lambda progress: twin_plugin.demo(out, progress=progress), inspection_summary, out)


@app.command()
def train(
    data: Labelled,
    out: Out,
    val: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Photos to calibrate on. Otherwise some are held out.")
    ] = None,
    model: ModelFile = "default",
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    steps: Annotated[int | None, typer.Option(metavar="N", help="2,000, or 20,000 from scratch.")] = None,
    label: Labels = None,
    device: Device = "auto",
) -> None:
    """Fine-tune the detector on your own labelled photos."""
    run(
        lambda progress: twin_plugin.train(
            data,
            out=out,
            val=val or (),
            model=model,
            from_scratch=from_scratch,
            steps=steps,
            label=label or (),
            device=device,
            progress=progress,
        ),
        training_summary,
        out,
    )


@app.command()
def evaluate(
    data: Labelled, out: Out, model: ModelFile = "default", label: Labels = None, device: Device = "auto"
) -> None:
    """Score a detector on labelled photos."""
    run(
        lambda progress: twin_plugin.evaluate(
            data, out=out, model=model, label=label or (), device=device, progress=progress
        ),
        evaluation_summary,
        out,
    )
