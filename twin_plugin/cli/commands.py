"""The `cracktwin` commands."""

import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

import twin_plugin
from schemas.errors import InputError
from twin_plugin import cli
from twin_plugin.cli.fe import fe
from twin_plugin.cli.learning import evaluate, train
from twin_plugin.cli.options import (
    Cameras,
    ControlFile,
    Device,
    Folder,
    Inspector,
    Logo,
    MeshFile,
    ModelFile,
    MovedPhotos,
    Out,
    Photos,
    Project,
    Scheduler,
    Units,
)
from twin_plugin.cli.project_file import SETTINGS, USUAL_NAME, read_project_file
from twin_plugin.cli.running import printable, refusals, run

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Options that are set once. By default, ./{USUAL_NAME}.")
    ] = None,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version and stop.")] = False,
) -> None:
    """Drone photos in, cracks in the owner's IFC model out."""
    if show_version:
        from importlib.metadata import version

        typer.echo(f"cracktwin {version('cracktwin')}")
        raise typer.Exit
    if context.invoked_subcommand in SETTINGS and (settings or Path(USUAL_NAME).is_file()):
        with refusals():
            context.default_map = read_project_file(path := settings or Path(USUAL_NAME))
        typer.echo(printable(f"Settings: {path}"), err=True)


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
    project: Project = None,
    inspector: Inspector = None,
    logo: Logo = None,
    units: Units = None,
    scheduler: Scheduler = None,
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
            project=project,
            inspector=inspector,
            logo=logo,
            units=units,
            scheduler=scheduler,
            progress=progress,
        ),
        lambda inspection: cli.summary.inspection_summary(inspection, out),
    )


def wait_for_ever() -> None:
    threading.Event().wait()


@app.command()
def view(
    folder: Folder,
    photos: MovedPhotos = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open it in the browser.")] = True,
) -> None:
    """Look at an inspection and review it, in the browser."""

    def serve(_: object) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with twin_plugin.view(folder, photos=photos or (), port=port) as address, suppress(KeyboardInterrupt):
            typer.echo(f"{address}\nEach decision is saved at once. Stop with Ctrl-C.")
            if browser:
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            wait_for_ever()

    run(serve, lambda _: ["Stopped."])


@app.command()
def export(
    folder: Folder,
    only: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Just this one, such as report.pdf. May be repeated.")
    ] = None,
    project: Project = None,
    inspector: Inspector = None,
    logo: Logo = None,
    units: Units = None,
    photos: MovedPhotos = None,
    training_set: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write what was reviewed, for 'cracktwin train'.")
    ] = None,
) -> None:
    """Make the deliverables again, with the decisions of the review."""
    run(
        lambda progress: twin_plugin.export(
            folder,
            only=only or (),
            project=project,
            inspector=inspector,
            logo=logo,
            units=units,
            photos=photos or (),
            training_set=training_set,
            progress=progress,
        ),
        lambda inspection: cli.summary.export_summary(inspection, folder, only or [], training_set),
    )


@app.command()
def detect(
    photos: Photos,
    out: Out,
    model: ModelFile = "default",
    mm_per_px: Annotated[
        float | None, typer.Option(metavar="X", help="The size of a pixel, for widths in millimetres.")
    ] = None,
    heat_maps: Annotated[bool, typer.Option("--heat-maps", help="Also draw what the network responded to.")] = False,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """2D only: masks, centre lines and widths for each photo, and a marked copy of each video."""
    run(
        lambda progress: twin_plugin.detect(
            photos,
            out=out,
            model=model,
            mm_per_px=mm_per_px,
            heat_maps=heat_maps,
            device=device,
            scheduler=scheduler,
            progress=progress,
        ),
        lambda detections: cli.summary.detection_summary(detections, out),
    )


@app.command()
def reconstruct(
    photos: Photos,
    out: Out,
    control: ControlFile = None,
    cameras: Cameras = None,
    mesh: MeshFile = None,
    until: Annotated[Literal["cameras", "mesh"], typer.Option(help="The last thing to make.")] = "mesh",
    scheduler: Scheduler = None,
) -> None:
    """3D only: cameras, a dense cloud and a mesh."""
    run(
        lambda progress: twin_plugin.reconstruct(
            photos,
            out=out,
            control=control,
            cameras=cameras,
            mesh=mesh,
            until=until,
            scheduler=scheduler,
            progress=progress,
        ),
        lambda survey: cli.summary.survey_summary(survey, out),
    )


@app.command()
def demo(out: Out = Path("cracktwin-demo")) -> None:
    """The main job on a small flight that it renders itself."""
    run(
        lambda progress: twin_plugin.demo(out, progress=progress),
        lambda found: cli.summary.inspection_summary(found, out),
    )


@app.command()
def doctor(
    photos: Annotated[list[Path] | None, typer.Argument(metavar="[PHOTOS]...", help="Of the flight to check.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results would go.")] = Path(),
) -> None:
    """Check the installation, the GPU and the photos, and estimate a run's time, disk and memory."""
    checkup = run(
        lambda progress: twin_plugin.check(photos or (), out=out, progress=progress),
        lambda found: cli.summary.checkup_summary(found),
    )
    with refusals():
        if checkup.faults:
            raise InputError("\n".join(fault.words for fault in checkup.faults))


app.command()(train)
app.command()(evaluate)
app.command()(fe)


@app.command()
def blender(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .zip file.")] = Path("cracktwin.zip"),
) -> None:
    """Write the extension that Blender installs."""
    from twin_plugin.blender.packing import write_extension

    run(lambda _: write_extension(out), lambda path: [f"In Blender, install {path} from disk."])
