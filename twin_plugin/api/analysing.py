"""`twin_plugin.analyse`, which is `cracktwin fe`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from schemas.analysis import Analysis
from schemas.errors import InputError
from schemas.runner import Progress, silent
from schemas.workspace import Workspace
from twin_plugin.api.arguments import PathLike, names_of, optional
from twin_plugin.installation import check_extra, system_libraries
from twin_plugin.jobs.calls import Call, Flag


def analyse(
    folder: PathLike,
    *,
    element: str | Iterable[str],
    depth: str | float | Iterable[str | float] = (),
    cover: float = 40,
    concrete: str | None = None,
    reinforcement: str | float | None = None,
    thickness: float | None = None,
    refine: float = 1,
    case: PathLike | None = None,
    solve: bool = False,
    mesh: PathLike | None = None,
    mesh_unit: Literal["m", "mm"] = "m",
    out: PathLike | None = None,
    progress: Progress = silent,
    cancel: Flag | None = None,
) -> Analysis:
    """Make a finite-element model of a cracked element, or weaken the elements of `mesh`. Lengths are in mm."""
    check_extra("fe")
    from twin_plugin.fe import study as asked

    if mesh_unit not in asked.UNITS_M:
        raise InputError(f"--mesh-unit {mesh_unit} is not known. Give m or mm.")
    cover_m = asked.checked("--cover", cover) / 1000
    study = asked.Study(
        names_of(element),
        asked.depths_in([depth] if isinstance(depth, str | int | float) else list(depth), cover_m),
        cover_m,
        None if concrete is None else asked.concrete_in(str(concrete)),
        None if reinforcement is None else asked.ratio_in(reinforcement),
        None if thickness is None else asked.checked("--thickness", thickness) / 1000,
        asked.checked("--refine", refine, ""),
        None if case is None else os.fspath(case),
        solve,
        optional(mesh),
        asked.UNITS_M[mesh_unit],
    )
    with system_libraries():
        from twin_plugin.jobs import analysing
    return analysing.analyse(Workspace(Path(folder)), study, optional(out), Call(progress, cancel))
