"""The 3D job as far as the flight's place in the owner's model. No crack is looked for."""

from collections.abc import Sequence
from pathlib import Path

from reconstruction.publishing import publish
from schemas.batches import batch_of
from schemas.errors import ChoiceNeeded
from schemas.inspection import Aligned
from schemas.workspace import Workspace
from twin_plugin.alignment.settling import Settling
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.commands import Command, Options
from twin_plugin.jobs.reconstructing import Known, SideFiles
from twin_plugin.jobs.running import open_flight, refuse_inspection_folder, running
from twin_plugin.jobs.scenes import build_scene, open_model
from twin_plugin.review.storing import change_review


def align(
    sources: Sequence[Path],
    workspace: Workspace,
    ifc: Path,
    files: SideFiles,
    settling: Settling,
    options: Options,
    call: Call,
) -> Aligned:
    refuse_inspection_folder(workspace)
    with running(workspace, call, sources) as runner:
        outputs = (*workspace.in_3d, workspace.candidates)
        flight = open_flight(sources, [ifc, *files.paths], workspace, outputs, runner, in_3d=True)
        known, owner = Known.read(files, flight, workspace), open_model(ifc, None, workspace, runner)
        owner.check_control(known.control)
        settling.hosts_in(owner)
        try:
            scene = build_scene(flight, known, owner, settling, None, workspace, runner)
        except ChoiceNeeded:
            Command.of(options, flight).write(workspace)
            raise
        if scene.chosen:
            change_review(workspace, lambda review: review.but(place=scene.chosen))
        with batch_of(workspace) as batch:
            publish(scene.solution, scene.surface, scene.survey, scene.local_from_solver, batch)
            batch.discard(batch.candidates)
        return Aligned.model_validate({**dict(scene.survey), "model_fit": scene.model_fit})
