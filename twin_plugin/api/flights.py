"""The functions that take a flight's photos."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from schemas.detections import Detections
from schemas.frame import Survey
from schemas.inspection import Aligned, Inspection
from schemas.options import Pair, pair_text
from schemas.review import Units
from schemas.runner import Progress, silent
from schemas.workspace import Workspace
from twin_plugin.api.arguments import Device, PathLike, Photos, optional, paths_of
from twin_plugin.installation import system_libraries
from twin_plugin.jobs.calls import Call, Flag
from twin_plugin.jobs.commands import Options
from twin_plugin.jobs.repeating import key_of_inputs, repeated


def pairs_of(pair: Iterable[Pair]) -> list[str]:
    return [*map(pair_text, [pair] if isinstance(pair, str) else pair)]


def inspect(
    photos: Photos,
    *,
    out: PathLike,
    ifc: PathLike | None = None,
    control: PathLike | None = None,
    cameras: PathLike | None = None,
    mesh: PathLike | None = None,
    candidate: int | None = None,
    element: str | None = None,
    pair: Iterable[Pair] = (),
    previous: PathLike | None = None,
    standard: str | None = None,
    grading: PathLike | None = None,
    aim_mm: float | None = None,
    temperature: float | None = None,
    model: PathLike = "default",
    device: Device = "auto",
    ifc_proxies: bool = False,
    project: str | None = None,
    inspector: str | None = None,
    logo: PathLike | None = None,
    units: Units | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Inspection:
    """Find the cracks in overlapping photos, place them in 3D, and write every deliverable to `out`."""
    workspace, sources, call = Workspace(Path(out)), paths_of(photos), Call(progress, cancel, scheduler)
    given = {"ifc": ifc, "control": control, "cameras": cameras, "mesh": mesh, "previous": previous, "grading": grading}
    paths = {name: optional(path) for name, path in given.items()}
    paths["model"], pairs = Path(model) if Path(model).is_file() else None, pairs_of(pair)
    others = {"standard": standard, "aim_mm": aim_mm, "temperature": temperature, "element": element}
    options = Options.of(sources, paths, model=os.fspath(model), ifc_proxies=ifc_proxies, **others)
    rest = (candidate, pairs, device, project, inspector, units)
    if (key := key_of_inputs(options, optional(logo), workspace, rest)) and (record := repeated(workspace, key, call)):
        return record
    with system_libraries():
        from twin_plugin.alignment.settling import Settling
        from twin_plugin.jobs import inspecting, reconstructing
        from twin_plugin.jobs.judging import Judging
        from twin_plugin.review.heading import Titling
    return inspecting.inspect(
        sources,
        workspace,
        paths["ifc"],
        reconstructing.SideFiles(paths["control"], paths["cameras"], paths["mesh"]),
        Settling(candidate, element, pairs),
        Judging(paths["previous"], standard, paths["grading"], aim_mm, temperature),
        Titling(project, inspector, optional(logo), units),
        os.fspath(model),
        device,
        ifc_proxies,
        options,
        key,
        call,
    )


def detect(
    photos: Photos,
    *,
    out: PathLike,
    model: PathLike = "default",
    mm_per_px: float | None = None,
    heat_maps: bool = False,
    device: Device = "auto",
    scheduler: str | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Detections:
    """Find the cracks in each photo alone, and write masks, overlays and `detections.json` to `out`."""
    from twin_plugin.jobs import detecting

    workspace = Workspace(Path(out))
    return detecting.detect(
        paths_of(photos), workspace, os.fspath(model), mm_per_px, heat_maps, device, Call(progress, cancel, scheduler)
    )


def reconstruct(
    photos: Photos,
    *,
    out: PathLike,
    control: PathLike | None = None,
    cameras: PathLike | None = None,
    mesh: PathLike | None = None,
    until: Literal["cameras", "mesh"] = "mesh",
    scheduler: str | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Survey:
    """Place the cameras and build the dense cloud and the mesh in `out`."""
    from twin_plugin.jobs import reconstructing

    files = reconstructing.SideFiles(*map(optional, (control, cameras, mesh)))
    with system_libraries():
        return reconstructing.reconstruct(
            paths_of(photos), Workspace(Path(out)), files, until, Call(progress, cancel, scheduler)
        )


def align(
    photos: Photos,
    *,
    ifc: PathLike,
    out: PathLike,
    control: PathLike | None = None,
    cameras: PathLike | None = None,
    mesh: PathLike | None = None,
    candidate: int | None = None,
    element: str | None = None,
    pair: Iterable[Pair] = (),
    scheduler: str | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Aligned:
    """As `reconstruct`, but in the coordinates of the model `ifc`, in which it finds the flight's place."""
    with system_libraries():
        from twin_plugin.alignment.settling import Settling
        from twin_plugin.jobs import aligning, reconstructing
    sources, files = paths_of(photos), reconstructing.SideFiles(*map(optional, (control, cameras, mesh)))
    options = Options.of(sources, {"ifc": Path(ifc), **vars(files)}, element=element)
    settling, call = Settling(candidate, element, pairs_of(pair)), Call(progress, cancel, scheduler)
    return aligning.align(sources, Workspace(Path(out)), Path(ifc), files, settling, options, call)


def demo(out: PathLike = "cracktwin-demo", *, progress: Progress = silent, cancel: Flag | None = None) -> Inspection:
    """Render a flight round a cracked pier into `out/flight`, and inspect it."""
    with system_libraries():
        from twin_plugin.jobs import demonstrating
    flight = demonstrating.render_demo(Workspace(Path(out)), Call(progress, cancel))
    return inspect(flight / "photos", ifc=flight / "model.ifc", out=out, progress=progress, cancel=cancel)
