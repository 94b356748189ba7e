"""The array type. Docstrings give each array's shape, and names give its unit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """(..., d) vectors at length one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def dot(first: Array, second: Array) -> Array:
    """The (...) dot products of two (..., d) arrays."""
    return np.einsum("...d,...d->...", first, second)


def transformed(matrix: Array, points: Array) -> Array:
    """(..., d) points after a (d + 1, d + 1) affine matrix."""
    return points @ matrix[:-1, :-1].T + matrix[:-1, -1]


def affine(linear: Array, shift: Array) -> Array:
    """The (d + 1, d + 1) matrix of x -> linear @ x + shift."""
    matrix = np.eye(len(shift) + 1)
    matrix[:-1, :-1], matrix[:-1, -1] = linear, shift
    return matrix


def scale_of(similarity: Array) -> float:
    """The scale factor of a (4, 4) similarity."""
    return float(np.cbrt(np.linalg.det(similarity[:3, :3])))


def cells_of(points: Array, side: float) -> Array:
    """(n,) numbers that are equal for points in the same cube of a grid."""
    return np.floor(points / side).astype(np.int64) @ (1, 2**21, 2**42)


def strongest(matrix: Any, row: int) -> list[int]:
    """The columns of a compressed sparse row's entries, largest first."""
    own = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[own][np.argsort(-matrix.data[own], kind="stable")].tolist()


def row_medians(values: Array) -> Array:
    """(n,) medians of the finite values in each row of (n, k), NaN for none. Many times faster than `nanmedian`."""
    ordered, counts, rows = np.sort(values, axis=1), np.isfinite(values).sum(axis=1), np.arange(len(values))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2


def weighted_means(group: Array, weight: Array, values: Array) -> Array:
    """The mean of (n, ...) values in each group. NaN for a group with no weight."""
    columns = weight * np.nan_to_num(values).reshape(len(values), -1).T
    weights = np.bincount(group, weight)
    means = np.array([np.bincount(group, column) for column in columns]) / np.where(weights > 0, weights, np.nan)
    return means.T.reshape(-1, *values.shape[1:])


def groups_of(*keys: Array) -> list[Array]:
    """The indices that agree in all (n,) integer keys, ordered by the last key first."""
    order = np.lexsort(keys)
    return np.split(order, np.flatnonzero(np.diff(np.array(keys)[:, order]).any(axis=0)) + 1) if len(order) else []
