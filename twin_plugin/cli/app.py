"""The `cracktwin` program."""

from pathlib import Path
from typing import Annotated

import typer

from twin_plugin.cli.commands import app
from twin_plugin.cli.fe import fe
from twin_plugin.cli.running import run

app.command()(fe)


@app.command()
def blender(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .zip file.")] = Path("cracktwin.zip"),
) -> None:
    """Write the extension that Blender installs."""
    from twin_plugin.blender.packing import write_extension

    run(lambda _: write_extension(out), lambda path, _: [f"In Blender, install {path} from disk."], out)
