"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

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
    typer.Argument(metavar="DATA...", help="Folders with images/ and masks/, COCO files, LabelMe or class folders."),
]
Labels = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A COCO or LabelMe class that is a crack. May be repeated.")
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of an inspection.")]
MovedPhotos = Annotated[
    list[Path] | None, typer.Option("--photos", metavar="PATH", help="Where its photos are, if they have moved.")
]
Project = Annotated[str | None, typer.Option(metavar="NAME", help="The report's title.")]
Inspector = Annotated[str | None, typer.Option(metavar="NAME", help="Who signs the report.")]
Logo = Annotated[Path | None, typer.Option(metavar="FILE", help="A PNG or JPEG for the report.")]
Units = Annotated[Literal["mm", "in"] | None, typer.Option(help="Of the report and the drawings. At first mm.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Of a Dask cluster that shares the photos' and --out's folders.")
]
