"""What one flight shows, in the record's frame: its cracks and its coverage."""

from dataclasses import dataclass

import numpy as np

from detection.stage import Found
from reconstruction.landmarks import Landmarks
from schemas.arrays import Array, scale_of, transformed
from schemas.mesh import Mesh
from schemas.runner import Runner
from twin_plugin.change.revisit import Revisit
from twin_plugin.coverage.mapping import CoverageMap, map_coverage
from twin_plugin.cracks.sightings import Shot
from twin_plugin.cracks.stage import Fused, fuse_cracks, shots_of
from twin_plugin.cracks.viewing import Skin
from twin_plugin.jobs.scenes import Scene
from twin_plugin.model.faces import Faces, lightened, main_faces
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import faces_under
from twin_plugin.model.owner import Owner
from twin_plugin.recording import flight_key, structure_id_of

LEVEL_COSINE, GROUND_SHARE = 0.9, 0.01


@dataclass(frozen=True)
class Site:
    """All is less the frame's origin."""

    mesh: Mesh
    light: Mesh
    skin: Skin
    shots: list[Shot]
    depths: Array  # typical, for each shot
    landmarks: Landmarks
    model: LocalModel  # the owner's or, without one, that of the
    faces: Faces | None
    coverage: CoverageMap
    fused: Fused

    @classmethod
    def of(cls, scene: Scene, found: Found, owner: Owner | None, runner: Runner) -> "Site":
        solution, to_local = scene.solution, scene.local_from_solver
        shots = shots_of(found.detections, {name: camera.moved(to_local) for name, camera in solution.cameras.items()})
        mesh, landmarks = scene.surface.mesh.moved(to_local), scene.landmarks.moved(to_local)
        skin = Skin.of(mesh, transformed(to_local, solution.points))
        depths = scale_of(to_local) * np.array([solution.depths.get(shot.name, 0) for shot in shots])
        origin_m, faces, light = np.array(scene.survey.frame.origin_m), None, lightened(mesh)
        if owner:
            model = LocalModel(owner.geometry, origin_m)
        else:
            with runner.step("Finding the main faces"):
                identity = structure_id_of(flight_key(solution.photos.values()))
                faces = main_faces(mesh, light, [shot.camera for shot in shots], origin_m, identity)
            model = LocalModel(faces.geometry, origin_m)
        element_at = (lambda points, normals: faces_under(model, points, normals)[0]) if owner else None
        fused = fuse_cracks(shots, skin, scene.survey.frame.scale_sigma or 0, runner, element_at)
        return cls(
            mesh,
            light,
            skin,
            shots,
            depths,
            landmarks,
            model,
            faces,
            map_coverage(shots, skin, found.finest_px, runner),
            fused,
        )

    @property
    def guids(self) -> list[str]:
        return [host.guid for host in self.model.geometry.hosts]

    @property
    def slack(self) -> float:
        """How far the cracks may lie from the model's faces for want of detail."""
        return max(self.skin.slack, self.faces.slack if self.faces else 0)

    @property
    def left(self) -> Revisit:
        return Revisit(self.landmarks, self.coverage, self.fused.glimpses)

    @property
    def floor(self) -> float:
        """The height of the lowest ground that was photographed or, with none, of the lowest point that is known."""
        heights = self.coverage.points[self.coverage.normals[:, 2] > LEVEL_COSINE, 2]
        if len(heights) > GROUND_SHARE * len(self.coverage.points):
            return float(np.quantile(heights, GROUND_SHARE))
        return min(float(self.mesh.vertices[:, 2].min()), self.model.lowest_m)
