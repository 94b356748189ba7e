"""The demo's input: photos, the owner's model, a control file and the truth."""

from pathlib import Path

import numpy as np

from schemas.workspace import Workspace
from twin_plugin.demo_flight import drone, structure
from twin_plugin.demo_flight.design import design_ifc
from twin_plugin.demo_flight.rendering import Renderer, scene_mesh
from twin_plugin.demo_flight.textures import paint_atlas
from twin_plugin.demo_flight.truth import control_text, truth_json
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.running import refuse_inspection_folder, running


def render_demo(workspace: Workspace, call: Call, seed: int = 0) -> Path:
    """The folder of the flight. Another seed gives other cracks, grain and camera positions."""
    folder, rng = workspace.demo_flight, np.random.default_rng(seed)
    if not folder.exists():
        refuse_inspection_folder(workspace)
    with running(workspace, call) as runner:
        workspace.check_replaceable([folder], [])
        cracks, shots = structure.cracks(rng), drone.orbit(rng)
        cameras = {f"DEMO_{number:04d}.JPG": camera for number, (camera, _) in enumerate(shots, start=1)}
        with runner.step("Building the pier"):
            renderer = Renderer(
                *scene_mesh(), paint_atlas(rng, [line for crack in cracks for line in crack]), shots[0][0]
            )

        def shoot(number: int) -> bytes:
            (camera, gimbal), noise = shots[number], np.random.default_rng([seed, number])
            return drone.as_jpeg(renderer.photo(camera, noise), camera, gimbal, number, noise)

        photos = runner.map("Rendering photos", shoot, range(len(shots)))
        with workspace.writing(folder) as draft:
            (draft / "photos").mkdir(parents=True)
            for name, jpeg in zip(cameras, photos, strict=True):
                (draft / "photos" / name).write_bytes(jpeg)
            (draft / "model.ifc").write_bytes(design_ifc())
            (draft / "gcp_list.txt").write_bytes(control_text(cameras, renderer.caster))
            (draft / "truth.json").write_bytes(truth_json(cracks, cameras, renderer.caster))
    return folder
