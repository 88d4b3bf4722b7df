"""Positions of the synthetic cells: in ellipsoid regions of the brain and cord, or on the sheets of an optic lobe."""

from functools import cache
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray, IntArray
from flygo.connectome import published
from flygo.connectome.synthetic.sampling import apportion_total

MIDLINE_X = 48_200
CURVE_SIDE = 64
REGION_RADIUS_SD = 2.3
MISSING_COLUMN = (1, 9)
EYE_CENTRE_Y = 34_000


class Sheet(NamedTuple):
    """A dome that faces outwards, in 8 nm voxels."""

    lateral: int
    bulge: int
    thickness: int
    half_height: int
    z: int
    half_depth: int


SHEETS = {
    "retina": Sheet(45_000, 8_000, 1_000, 17_000, 29_000, 11_000),
    "lamina": Sheet(42_500, 8_000, 1_800, 16_000, 30_000, 10_500),
    "medulla": Sheet(35_500, 7_500, 7_000, 14_500, 31_500, 8_500),
    "lobula": Sheet(24_500, 3_500, 6_000, 10_000, 32_500, 4_800),
    "lobula_plate": Sheet(27_500, 3_500, 4_000, 10_500, 38_500, 3_000),
}


class SiteSample(NamedTuple):
    positions: FloatArray
    curve_indices: IntArray
    """Ascending indices on a Hilbert curve, which preserves locality; partners are sampled along it."""
    columns: IntArray
    """int64[cell_count, 2]: each cell's eye column, or -1."""


def sample_sites(seed: int, regions: str, side: str, count: int) -> SiteSample:
    sample = (
        _sample_sheet(seed, SHEETS[regions], side, count)
        if regions in SHEETS
        else _sample_regions(seed, regions, count)
    )
    sample.positions[:, 0] = MIDLINE_X + sample.positions[:, 0] * (1 if side == "L" else -1)
    return sample


def _compute_hilbert_index(x: IntArray, y: IntArray) -> IntArray:
    """Return the distance along a Hilbert curve through a square of CURVE_SIDE."""
    distance, half = np.zeros(len(x), np.int64), CURVE_SIDE // 2
    while half:
        right, upper = (x & half) > 0, (y & half) > 0
        distance += half * half * ((3 * right) ^ upper)
        x, y = (np.where(right & ~upper, CURVE_SIDE - 1 - axis, axis) for axis in (x, y))
        x, y = np.where(upper, x, y), np.where(upper, y, x)
        half //= 2
    return distance


@cache
def list_eye_columns(side: str) -> IntArray:
    """Return int64[column_count, 2]: every (hex1, hex2) of one eye, in Hilbert order."""
    outline = published.load_published_figures()["eye_rows_as_first_and_last_hex2"][side]
    pairs = [(hex1, hex2) for hex1, (first, last) in enumerate(outline, 1) for hex2 in range(first, last + 1)]
    columns = np.array([pair for pair in pairs if pair != MISSING_COLUMN], np.int64)
    return columns[np.argsort(_compute_hilbert_index(*columns.T))]


def _draw_cube_points(seed: int, count: int) -> FloatArray:
    return 2 * randomness.draw_uniform(seed, np.arange(3 * count)).reshape(count, 3) - 1


def _sample_sheet(seed: int, sheet: Sheet, side: str, count: int) -> SiteSample:
    eye = list_eye_columns(side)
    columns = eye[(2 * np.arange(count) + 1) * len(eye) // (2 * count)]
    jitter = _draw_cube_points(seed, count)
    up = (columns[:, 0] + columns[:, 1] - 39 + jitter[:, 0]) / 35
    forward = (columns[:, 1] - columns[:, 0] - 1.5 + jitter[:, 1]) / 17
    lateral = sheet.lateral - sheet.bulge * (up * up + forward * forward) + sheet.thickness / 2 * jitter[:, 2]
    positions = np.column_stack((lateral, EYE_CENTRE_Y - up * sheet.half_height, sheet.z - forward * sheet.half_depth))
    return SiteSample(positions, _compute_hilbert_index(*columns.T), columns)


@cache
def _load_regions() -> list[dict[str, str]]:
    return published.read_asset_rows("regions.csv")


def _sample_regions(seed: int, names: str, count: int) -> SiteSample:
    """`names` lists regions, or parts such as "brain" that stand for all of theirs."""
    table = _load_regions()
    region_indices = np.array(
        [rank for rank, row in enumerate(table) if {row["region"], row["part"]} & set(names.split())]
    )
    ranks = np.repeat(
        region_indices, apportion_total(count, np.array([int(table[rank]["share"]) for rank in region_indices]))
    )
    centres = np.array([[int(row[axis]) for axis in ("lateral", "y", "z")] for row in table])[ranks]
    spreads = np.array([[int(row[f"spread_{axis}"]) for axis in "xyz"] for row in table])[ranks]
    cube = _draw_cube_points(seed, 3 * count + 60)
    x, y, z = cube.T
    ball = cube[x * x + y * y + z * z < 1][:count]
    positions = centres + REGION_RADIUS_SD * spreads * ball
    positions[:, 0] = np.abs(positions[:, 0])
    squares = ((ball[:, 1:] + 1) * (CURVE_SIDE / 2)).astype(np.int64)
    curve_indices = ranks * CURVE_SIDE**2 + _compute_hilbert_index(*squares.T)
    order = np.argsort(curve_indices, kind="stable")
    return SiteSample(positions[order], curve_indices[order], np.full((count, 2), -1))
