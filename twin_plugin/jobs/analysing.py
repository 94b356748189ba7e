"""The job of `fe`: a finite-element model of a cracked member."""

from pathlib import Path

from schemas.analysis import Analysis
from schemas.errors import InputError
from schemas.inspection import Inspection, read_inspection
from schemas.workspace import Workspace
from twin_plugin.fe.cracking.steel import Steel
from twin_plugin.fe.folder import check_folder, folder_of
from twin_plugin.fe.solid.bars import bars_in
from twin_plugin.fe.solid.choosing import member_of
from twin_plugin.fe.solving.calculix import find_solver
from twin_plugin.fe.solving.cases import PRESETS, Case, read_case
from twin_plugin.fe.stage import Analyst
from twin_plugin.fe.study import Study
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.running import refuse_inspection_folder, running, settle
from twin_plugin.model.reading import read_ifc
from twin_plugin.review.storing import check_exported


def current_record(workspace: Workspace) -> Inspection:
    inspection = read_inspection(workspace.record)
    if inspection.frame.kind == "unscaled":
        raise InputError(
            f"{workspace.record} has no scale, so its cracks have no widths and its faces no size. "
            "Inspect again with --control and two points a taped distance apart, or with photos that have positions."
        )
    check_exported(workspace, inspection)
    return inspection


def case_of(text: str | None) -> Case | str | None:
    if text is None:
        return None
    return name if (name := "-".join(text.casefold().replace("_", " ").split())) in PRESETS else read_case(Path(text))


def analyse(workspace: Workspace, study: Study, out: Path | None, call: Call) -> Analysis:
    settle(workspace)
    inspection, case = current_record(workspace), case_of(study.case)
    program = find_solver() if study.solve else None
    source = read_ifc(workspace.inside(workspace.model.name))
    member = member_of(source, inspection, study.elements, study.concrete, study.thickness_m)
    folder = Workspace(out or folder_of(workspace, member, study.mesh))
    refuse_inspection_folder(folder)
    with running(folder, call) as runner:
        check_folder(folder, study.depths_m, [study.mesh])
        bars = bars_in(source, member, runner.workers) if study.steel_ratio is None else None
        analyst = Analyst(inspection, study, Steel(member, study.cover_m, study.steel_ratio, bars), folder, runner)
        return analyst.with_given_mesh(study.mesh) if study.mesh else analyst.with_own_mesh(case, program)
