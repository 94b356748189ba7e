"""From the findings and the photos to the basis. Each photo is decoded once, for its crops, maps and overlay."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import trimesh

from detection.stage import Found
from schemas.arrays import Array, unit
from schemas.batches import Batch
from schemas.inspection import Crack, Inspection, Picture
from schemas.photos import Flight, Photo, read_pixels
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of
from twin_plugin.basis import Basis, PlacedPhoto, Setting, camera_arrays, model_arrays
from twin_plugin.change.earlier import Earlier
from twin_plugin.exporters.coverage_cloud import best_of
from twin_plugin.exporters.evidence import crop_jpeg, facing, pictures_of
from twin_plugin.exporters.overlays import jpeg_of, outlines_2d, write_overlay
from twin_plugin.exporters.redrawing import Overlays
from twin_plugin.jobs.findings import Findings
from twin_plugin.jobs.sites import Site
from twin_plugin.maps.choosing import Cartographer, points_of
from twin_plugin.maps.orthophotos import Orthophoto, plan_orthophotos, sized
from twin_plugin.maps.sheets import sheets_under
from twin_plugin.model.faces import FLAT_SHARE
from twin_plugin.model.owner import Owner
from twin_plugin.recording import flight_key

COVER_PX, COVER_QUALITY, COVER_POINTS = 1400, 75, 500


def orthophotos_of(findings: Findings, site: Site) -> list[Orthophoto]:
    record, patches, pixel = findings.inspection, findings.on_mesh, site.landmarks.pixel
    cartographer, seen = Cartographer(record, site.model, not site.faces, pixel), patches.sight.seen
    flat_within = FLAT_SHARE * float(np.median(site.depths))
    normals = site.coverage.normals[site.coverage.tree.query(patches.points[seen])[1]]  # the mesh's own are rough
    sheets = list(cartographer.of_surface(patches.points[seen], normals, flat_within))
    sheets += cartographer.for_the_rest(record.marks, sheets)
    cracked = set(sheets_under(sheets, *points_of(record.marks, record.frame.origin_m)).tolist())
    is_wanted = [sheet.is_structure or number in cracked for number, sheet in enumerate(sheets)]
    photos_px = sum(float(shot.camera.size_px.prod()) for shot in site.shots)
    return plan_orthophotos(sized(sheets, is_wanted, pixel, photos_px), site.shots, site.skin)


def scenery(findings: Findings, site: Site, orthophotos: list[Orthophoto]) -> dict[str, Array]:
    """The arrays that the 3D view is made of. Its coverage is the finest width, on the maps and at other vertices."""
    light = site.light
    corners = light.vertices[light.triangles]
    middles, normals = corners.mean(axis=1), unit(trimesh.triangles.cross(corners))
    sheet_of, on_maps = sheets_under([own.sheet for own in orthophotos], middles, normals), {}
    for number, orthophoto in enumerate(orthophotos):
        own, nodes = np.flatnonzero(sheet_of == number), orthophoto.points.reshape(-1, 3)
        sheet_of[own[~orthophoto.shows(middles[own])]] = -1
        finest = site.coverage.at(nodes, orthophoto.sheet.flattened(nodes)[2]).finest
        on_maps[f"finest_{number}"] = finest.reshape(orthophoto.shot_of.shape).astype(np.float32)
    at_vertices, is_plain = np.full(len(light.vertices), np.inf, np.float32), sheet_of < 0
    np.minimum.at(
        at_vertices, light.triangles[is_plain], site.coverage.at(middles[is_plain], normals[is_plain]).finest[:, None]
    )
    return {
        **{f"light_{name}": getattr(light, name) for name in ("vertices", "triangles", "colours")},
        "light_sheets": sheet_of.astype(np.int16),
        "light_finest": at_vertices,
        **on_maps,
        "finest": np.array(best_of(findings.on_mesh.sight.finest)),
        "ground": site.faces.ground if site.faces else np.zeros((0, 3), int),
    }


def photos_of_place(mark: Crack, site: Site, record: Inspection) -> list[str]:
    """For what this flight did not find: the photo that shows most of its place, so that a person can look."""
    sight = site.coverage.at(*points_of([mark], record.frame.origin_m))
    return [site.shots[np.bincount(sight.shot[sight.seen]).argmax()].name] if sight.seen.mean() > 0.5 else []


@dataclass(frozen=True)
class Gathering:
    basis: Basis
    site: Site
    orthophotos: list[Orthophoto]
    lent: dict[str, Path]  # the earlier inspection's pictures, by their names here

    @classmethod
    def of(
        cls,
        findings: Findings,
        site: Site,
        flight: Flight,
        owner: Owner | None,
        earlier: Earlier | None,
        proxies: bool,
        workspace: Workspace,
    ) -> "Gathering":
        record, cameras, lent = findings.inspection, {shot.name: shot.camera for shot in site.shots}, {}
        before = {mark.ifc_guid: mark.pictures for mark in earlier.inspection.marks} if earlier else {}

        def pictured(number: int, mark: Crack) -> Crack:
            stem = mark.id if re.fullmatch("[CD]-[0-9]{1,9}", mark.id) else str(number)
            pictures = list(
                pictures_of(mark, mark.photos or photos_of_place(mark, site, record), stem, record, cameras, site.skin)
            )
            for picture in before.get(mark.ifc_guid, [])[:1]:
                if earlier and (path := Workspace(earlier.folder).held(picture.file)):
                    lent[f"evidence/{stem}-before.jpg"] = path
                    pictures.append(picture.but(file=f"evidence/{stem}-before.jpg", is_earlier=True))
            return mark.but(pictures=pictures)

        marks = [pictured(number, mark) for number, mark in enumerate(record.marks)]
        found = record.but(cracks=marks[: len(record.cracks)], defects=marks[len(record.cracks) :])
        orthophotos, photos = orthophotos_of(findings, site), {photo.name: photo for photo in flight.photos}
        placed = [(photos[shot.name], shot.sharp) for shot in site.shots]
        setting = Setting(
            key=key_of(found.model_dump_json(), len(site.mesh.triangles)),
            name=(owner and owner.source.project.Name) or "",
            flight=flight_key(flight.photos),
            has_owner=owner is not None,
            proxies=proxies,
            pixel=site.landmarks.pixel,
            slack=site.slack,
            mesh_slack=site.skin.slack,
            light_slack=site.light.spacing,
            hosts=site.model.geometry.hosts,
            photos=[PlacedPhoto.model_validate({**vars(photo), "is_sharp": sharp}) for photo, sharp in placed],
            sheets=[own.rimmed() for own in orthophotos],
        )
        arrays = camera_arrays(list(cameras.values())) | model_arrays(site.model.geometry)
        arrays |= scenery(findings, site, orthophotos)
        basis = Basis(workspace, found, setting, arrays, lambda: site.skin, lambda: owner.source if owner else None)
        return cls(basis, site, orthophotos, lent)

    def cover_photo(self) -> str:
        """The one that holds most of the cracks, or else of the surface."""
        found = self.basis.found
        points, normals = points_of(found.cracks, found.frame.origin_m)
        if not len(points):
            points, normals = self.site.coverage.points, self.site.coverage.normals
        kept = np.s_[:: len(points) // COVER_POINTS + 1]
        return max(self.site.shots, key=lambda s: (s.sharp, facing(s.camera, points[kept], normals[kept]).sum())).name

    def write(self, record: Inspection, flight: Flight, found: Found, batch: Batch, runner: Runner) -> None:
        """The basis, its pictures, and the overlays of the reviewed `record`."""
        overlays, cover_photo = Overlays(self.basis, record, batch), self.cover_photo()
        shots = {shot.name: (number, shot) for number, shot in enumerate(self.site.shots)}
        found_2d, crops = (
            {photo.name: photo for photo in found.detections.photos},
            defaultdict[str, list[Picture]](list),
        )
        for picture in (own for mark in self.basis.found.marks for own in mark.pictures if not own.is_earlier):
            crops[picture.photo].append(picture)

        def use(photo: Photo) -> bytes:
            if photo.name not in shots:  # what it shows is in no other deliverable
                write_overlay(batch, photo.name, photo.path, outlines_2d(found_2d[photo.name]))
                return b""
            (number, shot), cover = shots[photo.name], b""
            wanted = [orthophoto for orthophoto in self.orthophotos if number in orthophoto.shots]
            is_used = wanted or crops[photo.name] or photo.name == cover_photo
            pixels = read_pixels(photo.path) if is_used else None
            if pixels is not None:
                for orthophoto in wanted:
                    orthophoto.add(number, shot, pixels)
                for picture in crops[photo.name]:
                    (evidence / Path(picture.file).name).write_bytes(crop_jpeg(pixels, picture))
                if photo.name == cover_photo:
                    share = min(1, COVER_PX / max(pixels.shape))
                    cover = jpeg_of(
                        cv2.resize(pixels, None, fx=share, fy=share, interpolation=cv2.INTER_AREA), COVER_QUALITY
                    )
            overlays.draw(photo.name, photo.path, pixels)
            return cover

        with batch.writing(batch.evidence) as evidence, batch.writing(batch.maps) as maps:
            evidence.mkdir()
            maps.mkdir()
            cover = max(runner.map("Drawing the pictures", use, flight.photos))
            for name, path in self.lent.items():
                (evidence / Path(name).name).write_bytes(path.read_bytes())
            for own, jpeg in zip(self.orthophotos, runner.executor.map(Orthophoto.jpeg, self.orthophotos), strict=True):
                (maps / Path(own.sheet.file or "").name).write_bytes(jpeg)
        overlays.note(list(shots))
        self.basis.write(cover)
