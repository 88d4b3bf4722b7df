"""Random sizes and exact apportionment, in integer arithmetic so that every platform gets the same result."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from flygo import randomness
from flygo.arrays import IntArray
from flygo.connectome import published

TYPICAL_SIZE = 64
TABLE_LENGTH = 1 << 16


def apportion_total(total: int, weights: IntArray) -> IntArray:
    """Return integers in proportion to `weights` that sum to exactly `total`."""
    if not weights.any():
        weights = np.ones_like(weights)
    cumulative = np.cumsum(weights, dtype=np.int64)
    weight_sum = int(cumulative[-1])
    cumulative *= total
    cumulative //= weight_sum
    return np.diff(cumulative, prepend=0)


def apportion_with_cap(total: int, weights: IntArray, max_part: int) -> IntArray:
    """Apportion `total` with no part above `max_part`. The total is reduced if it cannot fit."""
    parts = np.zeros(len(weights), np.int64)
    while (remainder := min(total, max_part * len(weights)) - int(parts.sum())) > 0:
        unfilled = parts < max_part
        parts[unfilled] += apportion_total(remainder, weights[unfilled])
        parts = np.minimum(parts, max_part)
    return parts


def sample_table(table: IntArray, seed: int, count: int) -> IntArray:
    """Return `count` draws from a table of TABLE_LENGTH values. Each hash gives four."""
    bits = randomness.hash_keys(seed, np.arange(-(-count // 4)))
    samples: IntArray = table[bits.astype("<u8", copy=False).view("<u2")[:count]]
    return samples


@cache
def create_lognormal_table(log_sd: float) -> IntArray:
    """Return sizes with a mean of about TYPICAL_SIZE."""
    quantiles = randomness.compute_normal_quantiles(1024)
    sizes = [max(1, round(TYPICAL_SIZE * math.exp(log_sd * z - log_sd**2 / 2))) for z in quantiles]
    return np.repeat(np.array(sizes, np.int32), TABLE_LENGTH // len(sizes))


@cache
def create_heavy_tailed_table() -> IntArray:
    """Return synapse counts minus one, interpolated by power laws between the published quantiles."""
    figures = published.load_published_figures()
    points = [(int(weight), edges / figures["edges"]) for weight, edges in figures["edges_with_at_least"].items()]
    table = np.zeros(TABLE_LENGTH, np.int32)
    for (low, low_fraction), (high, high_fraction) in pairwise(points):
        exponent = math.log(high_fraction / low_fraction) / math.log(high / low)
        for weight in range(low + 1, high + 1):
            table[: round(TABLE_LENGTH * low_fraction * (weight / low) ** exponent)] += 1
    return table


def draw_synapse_counts(seed: int, edges: int, total: int, heavy_tailed: bool) -> IntArray:
    """Return counts of at least 1 that sum to `total`: heavy-tailed as in the whole graph, or log-normal."""
    strengths = sample_table(create_heavy_tailed_table() if heavy_tailed else create_lognormal_table(0.35), seed, edges)
    return 1 + apportion_total(max(total - edges, 0), strengths)
