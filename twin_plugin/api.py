"""The Python API. Options are those of the command line, nothing is printed, and bad input raises `InputError`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from schemas.detections import Detections
from schemas.errors import InputError
from schemas.evaluation import ClassEvaluation, CrossValidation, Evaluation
from schemas.frame import Survey
from schemas.inspection import Inspection, read_inspection
from schemas.review import Units
from schemas.runner import Progress, silent
from schemas.training import LossName, OptimizerName
from schemas.workspace import Workspace
from schemas.workspace_2d import Workspace2D

PathLike = str | os.PathLike[str]
Photos = PathLike | Iterable[PathLike]
Device = Literal["auto", "cpu", "cuda"]

SYSTEM_PACKAGES = "libusb-1.0-0 libgl1 libegl1 libx11-6 libgomp1"


def paths_of(photos: Photos) -> list[Path]:
    return [Path(photos)] if isinstance(photos, str | os.PathLike) else [Path(photo) for photo in photos]


def names_of(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def optional(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


@contextmanager
def system_libraries() -> Iterator[None]:
    """Round imports of Open3D, which needs libraries that servers often lack."""
    try:
        yield
    except (ImportError, OSError) as error:
        if "shared object" not in str(error):
            raise
        raise InputError(
            f"Open3D cannot start ({error}). On Debian or Ubuntu: sudo apt-get install {SYSTEM_PACKAGES}"
        ) from None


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
    pair: Iterable[str | Sequence[Sequence[float]]] = (),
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
    progress: Progress = silent,
) -> Inspection:
    """Find the cracks in overlapping photos, place them in 3D, and write every deliverable to `out`."""
    with system_libraries():
        from twin_plugin.alignment.settling import Settling
        from twin_plugin.jobs import inspecting, reconstructing
        from twin_plugin.jobs.commands import Options
        from twin_plugin.jobs.judging import Judging
        from twin_plugin.review.heading import Titling
    workspace, files = Workspace(Path(out)), reconstructing.SideFiles(*map(optional, (control, cameras, mesh)))
    judging = Judging(optional(previous), standard, optional(grading), aim_mm, temperature)
    settling = Settling(candidate, element, [pair] if isinstance(pair, str) else list(pair))
    sources = paths_of(photos)
    paths = {"ifc": ifc, "control": control, "cameras": cameras, "mesh": mesh, "previous": previous, "grading": grading}
    paths["model"] = model if Path(model).is_file() else None
    options = {name: os.path.abspath(path) for name, path in paths.items() if path is not None}
    others = {"standard": standard, "aim_mm": aim_mm, "temperature": temperature, "element": element}
    return inspecting.inspect(
        sources,
        workspace,
        optional(ifc),
        files,
        settling,
        judging,
        Titling(project, inspector, optional(logo), units),
        os.fspath(model),
        device,
        ifc_proxies,
        Options.model_validate(
            options | others | {"photos": [*map(os.path.abspath, sources)], "ifc_proxies": ifc_proxies}
        ),
        progress,
    )


def detect(
    photos: Photos,
    *,
    out: PathLike,
    model: PathLike = "default",
    mm_per_px: float | None = None,
    heat_maps: bool = False,
    device: Device = "auto",
    progress: Progress = silent,
) -> Detections:
    """Find the cracks in each photo alone, and write masks, overlays and `detections.json` to `out`."""
    from twin_plugin.jobs import detecting

    workspace = Workspace2D(Path(out))
    return detecting.detect(paths_of(photos), workspace, os.fspath(model), mm_per_px, heat_maps, device, progress)


def reconstruct(
    photos: Photos,
    *,
    out: PathLike,
    control: PathLike | None = None,
    cameras: PathLike | None = None,
    mesh: PathLike | None = None,
    until: Literal["cameras", "mesh"] = "mesh",
    progress: Progress = silent,
) -> Survey:
    """Place the cameras and build the dense cloud and the mesh in `out`."""
    from twin_plugin.jobs import reconstructing

    files = reconstructing.SideFiles(*map(optional, (control, cameras, mesh)))
    with system_libraries():
        return reconstructing.reconstruct(paths_of(photos), Workspace(Path(out)), files, until, progress)


def demo(out: PathLike = "cracktwin-demo", *, progress: Progress = silent) -> Inspection:
    """Render a flight round a cracked pier into `out/flight`, and inspect it."""
    with system_libraries():
        from twin_plugin.jobs import demonstrating
    flight = demonstrating.render_demo(Workspace(Path(out)), progress)
    return inspect(flight / "photos", ifc=flight / "model.ifc", out=out, progress=progress)


def train(
    data: Photos,
    *,
    out: PathLike,
    val: Photos = (),
    model: PathLike = "default",
    from_scratch: bool = False,
    steps: int | None = None,
    folds: int | None = None,
    minutes: float | None = None,
    loss: LossName | None = None,
    optimizer: OptimizerName | None = None,
    rate: float | None = None,
    batch: int | None = None,
    patch_px: int | None = None,
    input_px: int | None = None,
    backbone: PathLike | None = None,
    classifier: PathLike | None = None,
    label: str | Iterable[str] = (),
    device: Device = "auto",
    progress: Progress = silent,
) -> Evaluation | ClassEvaluation | CrossValidation:
    """Fit a detector to labelled photos, write it to `out/model.safetensors`, and score it on the validation ones."""
    from detection.published.choices import Choices
    from twin_plugin.jobs import training
    from twin_plugin.jobs.training_plan import Plan

    weights = None if backbone is None else os.fspath(backbone)
    choices = Choices(minutes, loss, optimizer, rate, batch, patch_px, input_px, weights, optional(classifier))
    plan, workspace = Plan(os.fspath(model), from_scratch, steps, folds, choices), Workspace2D(Path(out))
    return training.train(paths_of(data), paths_of(val), workspace, plan, names_of(label), device, progress)


def evaluate(
    data: Photos,
    *,
    out: PathLike,
    model: PathLike = "default",
    label: str | Iterable[str] = (),
    device: Device = "auto",
    progress: Progress = silent,
) -> Evaluation | ClassEvaluation:
    """Score a detector on labelled photos, and write `evaluation.json` and its pictures to `out`."""
    from twin_plugin.jobs import evaluating

    return evaluating.evaluate(
        paths_of(data), Workspace2D(Path(out)), os.fspath(model), names_of(label), device, progress
    )


def export(
    folder: PathLike,
    *,
    only: str | Iterable[str] = (),
    project: str | None = None,
    inspector: str | None = None,
    logo: PathLike | None = None,
    units: Units | None = None,
    photos: Photos = (),
    training_set: PathLike | None = None,
    progress: Progress = silent,
) -> Inspection:
    """Make the deliverables of an inspection again, with the decisions of its review."""
    with system_libraries():
        from twin_plugin.jobs import exporting
        from twin_plugin.review.heading import Titling
    titling = Titling(project, inspector, optional(logo), units)
    return exporting.export(
        Workspace(Path(folder)), names_of(only), titling, paths_of(photos), optional(training_set), progress
    )


@contextmanager
def view(folder: PathLike, *, photos: Photos = (), port: int = 0) -> Iterator[str]:
    """Serve an inspection for review while the block runs, which gets its address."""
    with system_libraries():
        from twin_plugin.viewer.serving import serving
    with serving(Workspace(Path(folder)), paths_of(photos), port) as address:
        yield address


def load(folder: PathLike) -> Inspection:
    """The record of an inspection, from its output folder or its `inspection.json`."""
    path = Path(folder)
    return read_inspection(path if path.is_file() else Workspace(path).record)
