"""Measures whether two aligned grids of pixels have the same fine detail."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dsclean.images.alike.fingerprint import Floats

TILE = 6  # cells along each side
NEARLY_ALL = 0.9  # the share of the same tiles that needs no other support
_LEAST_DETAIL = 1.0  # grey levels (a standard deviation). JPEG noise stays under it.
_LEAST_CORRELATION = 0.7
_ONES = np.ones(TILE**2, np.float32)


# A value for each tile: 1 if its detail is the same, -1 if not, and 0 if it is blank in both.
Tiles = NDArray[np.int8]


def compare_tiles(one: Floats, other: Floats) -> Tiles:
    """Compare two square grids, tile by tile. Brightness and contrast do not matter."""
    a, b = _detail(one), _detail(other)
    energy_a, energy_b, shared = (a * a) @ _ONES, (b * b) @ _ONES, (a * b) @ _ONES
    detailed = np.maximum(energy_a, energy_b) >= (TILE * _LEAST_DETAIL) ** 2
    same = shared > _LEAST_CORRELATION * np.sqrt(energy_a * energy_b) + 1
    tiles: Tiles = (2 * same.view(np.int8) - 1) * detailed
    return tiles.reshape(len(one) // TILE, -1)


def count_same(tiles: Tiles) -> int:
    return tiles.tobytes().count(1)


def share_same(tiles: Tiles) -> float:
    """Return the share of the tiles with detail in which it is the same. With none, it is 1."""
    detailed = int(np.count_nonzero(tiles))
    return count_same(tiles) / detailed if detailed else 1.0


def _detail(grid: Floats) -> Floats:
    tiles = grid.reshape(len(grid) // TILE, TILE, -1, TILE).swapaxes(1, 2).reshape(-1, TILE**2)
    return tiles @ _without_lines()


@cache
def _without_lines() -> Floats:
    """Return the matrix that takes from a tile the mean of each row and of each column.

    That removes slopes of light, and level or upright edges. Bars, frames and horizons have
    those in unrelated pictures too.
    """
    centring = np.eye(TILE) - 1 / TILE
    return np.kron(centring, centring).astype(np.float32)
