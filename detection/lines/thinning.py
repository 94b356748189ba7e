"""Guo and Hall's thinning, in a time that grows with the cracks' area and not with the photo's."""

import numba
import numpy as np

from schemas.arrays import Array


@numba.njit(cache=True, nogil=True)
def is_spare(flat: Array, at: int, width: int, turn: int) -> bool:
    """Whether the pixel can go without cutting or shortening the line. Turns peel opposite sides."""
    north, south, east, west = flat[at - width], flat[at + width], flat[at + 1], flat[at - 1]
    north_east, north_west = flat[at - width + 1], flat[at - width - 1]
    south_east, south_west = flat[at + width + 1], flat[at + width - 1]
    parts = (
        (north < (north_east | east))
        + (east < (south_east | south))
        + (south < (south_west | west))
        + (west < (north_west | north))
    )
    pairs = min(
        (north_west | north) + (north_east | east) + (south_east | south) + (south_west | west),
        (north | north_east) + (east | south_east) + (south | south_west) + (west | north_west),
    )
    if turn % 2:
        sheltered = (south | south_west | (north_west ^ 1)) & west
    else:
        sheltered = (north | north_east | (south_east ^ 1)) & east
    return parts == 1 and 2 <= pairs <= 3 and not sheltered


@numba.njit(cache=True, nogil=True)
def peel(flat: Array, on: Array, width: int) -> Array:
    """Thin in place. Returns for each of the pixels `on` the turns for which it lay inside."""
    turns_inside, alive = np.zeros(len(on), np.int32), np.arange(len(on))
    spare, turn, idle = np.empty(len(on), np.int64), 0, 0
    while idle < 2:
        going, staying = 0, 0
        for number in alive:
            at = on[number]
            if flat[at - 1] & flat[at + 1] & flat[at - width] & flat[at + width]:
                turns_inside[number] += 1
            elif is_spare(flat, at, width, turn):
                spare[going] = at
                going += 1
                continue
            alive[staying] = number
            staying += 1
        for gone in spare[:going]:
            flat[gone] = 0
        alive, turn, idle = alive[:staying], turn + 1, 0 if going else idle + 1
    return turns_inside


def thinned(mask: Array) -> tuple[Array, Array, Array]:
    """The skeleton of an (h, w) mask of 0 and 1, as a graph with no triangles.

    Returns its (n, 2) columns and rows, the mask's (n,) half widths there, and the (m, 2) edges between neighbours.
    """
    padded = np.pad(mask, 1)
    flat, width = padded.ravel(), padded.shape[1]
    on = np.flatnonzero(flat.view(bool))
    turns_inside = peel(flat, on, width)
    is_left = flat[on].view(bool)
    on, flat = on[is_left], flat.view(bool)
    right, down, left = flat[on + 1], flat[on + width], flat[on - 1]
    links = (
        (1, right & ~(flat[on - width] & flat[on - width + 1])),  # a block of four would be a ring
        (width, down),
        (width + 1, flat[on + width + 1] & ~right & ~down),
        (width - 1, flat[on + width - 1] & ~left & ~down),
    )
    edges = [np.column_stack([np.flatnonzero(has), np.searchsorted(on, on[has] + step)]) for step, has in links]
    return np.column_stack([on % width, on // width]) - 1, 1 + turns_inside[is_left] / 2, np.vstack(edges)
