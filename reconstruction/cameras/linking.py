"""The graph of photos that overlap: a quick round for all, and more effort only where it stays in pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycolmap

from reconstruction.cameras.features import USUAL, UTMOST, Features, store_features
from reconstruction.cameras.look_alikes import false_links, folding_links, misleading_links, out_of_reach
from reconstruction.cameras.matching import Link, Pair, Side, match_pair
from reconstruction.cameras.pairs import Chooser, in_time
from schemas.arrays import Array
from schemas.components import component_labels
from schemas.photos import Photo
from schemas.runner import Runner
from schemas.workspace import Workspace

FIRM_MATCHES = 60  # fewer hardly place a photo
BRIDGES = 2  # partners in other groups, by each of likeness, position and time
MOST_RETRIED = 30  # of each kind: a closer look costs ten times the first


class Graph:
    """Photos count from zero here, and from one in COLMAP."""

    def __init__(
        self, photos: Sequence[Photo], lenses: Sequence[pycolmap.Camera], workspace: Workspace, runner: Runner
    ) -> None:
        self.photos, self.workspace, self.runner = photos, workspace, runner
        self.stored = runner.spread("Finding features", partial(store_features, workspace, USUAL), photos)
        self.sides = [Side(path, lens) for path, lens in zip(self.stored, lenses, strict=True)]
        self.chooser = Chooser(photos, self.stored, runner)
        self.tried: dict[Pair, Link | None] = {}
        self.links: dict[Pair, Link] = {}
        self.match("Matching in sequence", self.chooser.in_sequence())
        self.match("Matching across", self.chooser.likeliest(partial(out_of_reach, photos, self.links)))
        group = self.groups()
        outside = np.flatnonzero(group != np.bincount(group).argmax()).tolist()
        self.match("Joining groups", self.chooser.pairs_across(group, outside, BRIDGES))

    def match(self, step: str, pairs: Iterable[Pair]) -> None:
        if waiting := sorted(set(pairs) - set(self.tried)):
            found = self.runner.spread(step, match_pair, [(self.sides[a], self.sides[b]) for a, b in waiting])
            self.tried |= zip(waiting, found, strict=True)
        links = {pair: link for pair, link in self.tried.items() if link}
        false = false_links(self.photos, links)
        self.links = {pair: link for pair, link in links.items() if pair not in false}

    def firm(self) -> list[Pair]:
        return [pair for pair, link in self.links.items() if link.strength >= FIRM_MATCHES]

    def groups(self) -> Array:
        """(n,) numbers that are equal for photos that hang together firmly."""
        return component_labels(len(self.photos), np.array(self.firm(), int).reshape(-1, 2))

    def unfold(self, models: Iterable[pycolmap.Reconstruction], *, single_photos: bool) -> bool:
        """Drop the links that laid one place on another in these models, and say whether there were any."""
        false: set[Pair] = set()
        for model in models:
            centres = np.full((len(self.photos), 3), np.nan)
            images = {image_id - 1: model.image(image_id) for image_id in model.reg_image_ids()}
            centres[list(images)] = [image.projection_center() for image in images.values()]
            seen = {index: {p.point3D_id for p in image.get_observation_points2D()} for index, image in images.items()}
            false |= folding_links(self.photos, self.links, centres)
            false |= misleading_links(self.links, seen) if single_photos else set()
        self.tried |= dict.fromkeys(false)
        self.links = {pair: link for pair, link in self.links.items() if pair not in false}
        return bool(false)

    def weak_photos(self, group: Array) -> list[int]:
        """Those where two groups touch, and the lone ones. `group` numbers each photo's."""
        lone = set(np.flatnonzero(np.bincount(group)[group] == 1).tolist())
        touching = [*sorted(self.links, key=lambda pair: -self.links[pair].strength), *pairwise(in_time(self.photos))]
        ends = [end for a, b in touching if group[a] != group[b] and lone.isdisjoint((a, b)) for end in (a, b)]
        # Scale crosses a seam by points in three photos, so each side's best partner counts too.
        partner = {own: other for a, b in touching[::-1] if group[a] == group[b] for own, other in ((a, b), (b, a))}
        at_seams = dict.fromkeys(index for end in ends for index in (end, partner.get(end, end)))
        return list(at_seams)[:MOST_RETRIED] + sorted(lone)[:MOST_RETRIED]

    def try_harder(self, group: Array) -> list[str]:
        """Give the weak photos finer features and more partners, and name those round the links between groups."""
        if not (weak := self.weak_photos(group)):
            return []
        store = partial(store_features, self.workspace, UTMOST)
        paths = self.runner.spread("Looking closer", store, [self.photos[index] for index in weak])
        for index, path in zip(weak, paths, strict=True):
            self.sides[index] = replace(self.sides[index], features=path)
        stale = {pair for pair in self.tried if not set(pair).isdisjoint(weak)}
        self.tried = {pair: link for pair, link in self.tried.items() if pair not in stale}
        self.match("Matching again", stale & set(self.links) | self.chooser.pairs_across(group, weak, BRIDGES))
        ends = {end for a, b in self.firm() if group[a] != group[b] for end in (a, b)}
        around = {index for pair in self.links if not ends.isdisjoint(pair) for index in pair}
        return [self.photos[index].name for index in sorted(around)]

    def write(self, path: Path) -> Path:
        """COLMAP's database."""
        with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
            for lens in {side.lens.camera_id: side.lens for side in self.sides}.values():
                database.write_camera(lens, use_camera_id=True)
            for image_id, (photo, side) in enumerate(zip(self.photos, self.sides, strict=True), start=1):
                image = pycolmap.Image(name=photo.name, camera_id=side.lens.camera_id, image_id=image_id)
                database.write_image(image, use_image_id=True)
                database.write_keypoints(image_id, Features.read(side.features).points_px.astype(np.float32))
            for (first, second), link in self.links.items():
                database.write_two_view_geometry(first + 1, second + 1, link.geometry)
        return path

    def finish(self, models: Iterable[pycolmap.Reconstruction]) -> None:
        """Colour the tie points, and free the disk of other photos' features."""
        colours = [Features.read(side.features).colours for side in self.sides]
        for point in (point for model in models for point in model.points3D.values()):
            seen = point.track.element(0)
            point.color = colours[seen.image_id - 1][seen.point2D_idx]
        self.workspace.keep_only("features", (path.stem for path in (*self.stored, *(s.features for s in self.sides))))
