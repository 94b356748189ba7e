"""The `fe` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import twin_plugin
from twin_plugin import cli
from twin_plugin.cli.options import Folder
from twin_plugin.cli.running import run


def fe(
    folder: Folder,
    element: Annotated[list[str], typer.Option(metavar="GUID|NAME", help="Repeat it to join several elements.")],
    solve: Annotated[bool, typer.Option("--solve", help="Run CalculiX on the sound and the cracked member.")] = False,
    case: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="cantilever, simply-supported, fixed, compression, tension, or TOML."),
    ] = None,
    depth: Annotated[
        list[str] | None,
        typer.Option(metavar="MM", help="Of the cracks, or 'cover' or 'through'. May be repeated. By default, both."),
    ] = None,
    cover: Annotated[float, typer.Option(metavar="MM", help="Of concrete over the bars.")] = 40,
    concrete: Annotated[str | None, typer.Option(metavar="CLASS", help="Such as C30/37. Else the model's.")] = None,
    reinforcement: Annotated[
        str | None, typer.Option(metavar="RATIO", help="In each layer, such as 0.8%. Else the model's bars.")
    ] = None,
    thickness: Annotated[
        float | None, typer.Option(metavar="MM", help="Behind a face of an inspection that had no model.")
    ] = None,
    refine: Annotated[float, typer.Option(metavar="X", help="2 halves the size of the elements.")] = 1,
    mesh: Annotated[Path | None, typer.Option(metavar="FILE", help="Weaken the elements of your own mesh.")] = None,
    mesh_unit: Annotated[Literal["m", "mm"], typer.Option(help="Of that mesh.")] = "m",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, a folder in DIR/fe.")] = None,
) -> None:
    """A finite-element model of a cracked element."""
    run(
        lambda progress: twin_plugin.analyse(
            folder,
            element=element,
            depth=depth or (),
            cover=cover,
            concrete=concrete,
            reinforcement=reinforcement,
            thickness=thickness,
            refine=refine,
            case=case,
            solve=solve,
            mesh=mesh,
            mesh_unit=mesh_unit,
            out=out,
            progress=progress,
        ),
        lambda analysis: cli.summary.analysis_summary(analysis),
    )
