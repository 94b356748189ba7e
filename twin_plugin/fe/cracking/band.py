"""The weakened elements, and the stiffness and strength that the cracks leave them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from schemas.arrays import Array
from twin_plugin.fe.cracking.cutting import Cut
from twin_plugin.fe.cracking.steel import Steel, gaps_round

LEAST_STIFFNESS = 1e-6  # of the sound modulus. A solver needs some
NARROWEST_M = 1e-6
STEPS_PER_TENFOLD = 100  # stiffnesses are rounded to 2 %, so that many elements share a material


@dataclass(frozen=True, eq=False)
class Band:
    """One row for each weakened cell."""

    cells: Array  # indices in the whole mesh, rising
    cracks: Array  # the id of the widest crack in each
    widths_m: Array
    normals: Array  # (c, 3) of that crack
    axes: Array  # (c, 3) the directions in which they are weak
    thickness_m: Array
    areas_m2: Array
    steel: Array  # the ratio that bridges the crack
    strengths: Array  # in tension across it
    stiffness: Array  # across it, as a share of the sound modulus
    is_crossed: Array  # by several cracks, and so weak in all directions

    @classmethod
    def joined(cls, bands: Sequence["Band"]) -> "Band":
        return cls(*(np.concatenate([getattr(band, field.name) for band in bands]) for field in fields(cls)))

    def only(self, rows: Array) -> "Band":
        return Band(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def is_free(self) -> Array:
        """Nothing holds the lips together."""
        return self.stiffness <= LEAST_STIFFNESS

    def spread(self, values: Array, count: int, elsewhere: float = 0) -> Array:
        """(count, ...) for all the cells of the mesh."""
        whole = np.full((count, *values.shape[1:]), elsewhere, values.dtype)
        whole[self.cells] = values
        return whole


NONE, NO_VECTORS = np.empty(0), np.empty((0, 3))
NO_BAND = Band(NONE.astype(int), NONE.astype(str), NONE, NO_VECTORS, NO_VECTORS, NONE, NONE, NONE, NONE, NONE, NONE > 0)


def band_of_cut(cut: Cut, ratios: Array, gaps_m: Array, steel: Steel, parts: Array) -> Band:
    """`parts` has one entry for each cell of the mesh."""
    _, widths_m, outcrops = cut.sheet.at(cut.places)
    widths_m, concretes = np.maximum(widths_m, NARROWEST_M), [part.concrete for part in steel.member.parts]
    own = (parts[cut.cells], np.arange(len(widths_m)))
    moduli = np.array([concrete.modulus for concrete in concretes])[own[0]]
    strengths = np.array([concrete.strength_left(widths_m) for concrete in concretes])[own]
    springs = strengths / widths_m + cut.means(steel.stiffness(ratios, gaps_m[cut.sample_of], moduli[cut.sample_of]))
    stiffness = springs * cut.thickness_m / (springs * cut.thickness_m + moduli)
    cracks = np.array([outcrop.stroke.crack for outcrop in cut.sheet.outcrops])[outcrops]
    shape = (cut.normals, cut.axes, cut.thickness_m, cut.areas_m2)
    return Band(
        cut.cells, cracks, widths_m, *shape, cut.means(ratios), strengths, stiffness, np.zeros(len(cracks), bool)
    )


def merged(band: Band) -> Band:
    """With one row for each cell. Cracks in one cell are springs in a row."""
    band = band.only(np.lexsort((-band.widths_m, band.cells)))
    _, first, cell_of, counts = np.unique(band.cells, return_index=True, return_inverse=True, return_counts=True)
    compliance = 1 + np.bincount(cell_of, 1 / np.maximum(band.stiffness, LEAST_STIFFNESS / 10) - 1)
    stiffness = 10 ** -((STEPS_PER_TENFOLD * np.log10(compliance)).round() / STEPS_PER_TENFOLD)
    band = band.only(first)
    band.stiffness[:], band.is_crossed[:] = np.maximum(stiffness, LEAST_STIFFNESS), counts > 1
    return band


def bands_of(cuts: Sequence[Cut], depths_m: Sequence[float], steel: Steel, parts: Array) -> list[Band]:
    """One for each depth."""
    ratios, sheets = [*map(steel.ratios, cuts)], list(dict.fromkeys(cut.sheet for cut in cuts))

    def at(depth_m: float) -> Band:
        bands = [NO_BAND]
        for cut, own in zip(cuts, ratios, strict=True):
            gaps_m = gaps_round(cut, sheets if own.any() else [], depth_m)
            bands.append(band_of_cut(cut, own, gaps_m, steel, parts).only(cut.rows(depth_m)))
        return merged(Band.joined(bands))

    return [*map(at, depths_m)]
