"""Random numbers for kernels.

A stream is the state of NumPy's SFC64 generator as a plain array. Handing numba a `Generator`
costs 10 microseconds a call, more than a whole trip; an array costs almost nothing, and can be
saved as four integers.
"""

import math
import secrets

import numpy as np
from numpy.typing import NDArray

from routing.compiled import Floats, kernel
from routing.errors import check_count

Stream = NDArray[np.uint64]

# The purposes of the streams that a run takes from its one seed.
COSTS, CHOICES, PLAUSIBLE_COSTS, FAILURES = range(4)


def resolve_seed(seed: int | None) -> int:
    """Return the seed, or a fresh one to record, so that any run can be repeated."""
    return secrets.randbits(32) if seed is None else check_count("seed", seed, least=0)


def derive_seed(seed: int, index: int) -> int:
    """Return a seed for one of many runs, which depends only on the seed and the run's index."""
    return int(np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1, np.uint64)[0])


def new_stream(seed: int, *purpose: int) -> Stream:
    """Return a stream that is independent of every other with another seed or purpose."""
    return np.random.SFC64(np.random.SeedSequence(seed, spawn_key=purpose)).state["state"]["state"]


@kernel
def next_bits(stream: Stream) -> np.uint64:
    """Return 64 random bits and advance the stream."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    bits = np.add(np.add(a, b), counter)  # Unlike +, np.add wraps without a warning in Python.
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = np.add(c, c << np.uint64(3))
    stream[2] = np.add((c << np.uint64(24)) | (c >> np.uint64(40)), bits)
    stream[3] = counter + np.uint64(1)
    return bits


@kernel
def draw_uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(next_bits(stream) >> np.uint64(11))) * 2.0**-53


@kernel
def draw_exponential(stream: Stream) -> float:
    """Draw from the exponential distribution of mean 1."""
    return -math.log(1.0 - draw_uniform(stream))


def _ziggurat_widths(layers: int = 256, tail_start: float = 3.6541528853610088) -> Floats:
    """Cover the half bell curve with rectangles of equal area (Marsaglia and Tsang, 2000)."""
    height = math.exp(-(tail_start**2) / 2)
    area = tail_start * height + math.sqrt(math.pi / 2) * math.erfc(tail_start / math.sqrt(2))
    widths = [area / height, tail_start]
    while len(widths) < layers:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _ziggurat_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@kernel
def draw_normal(stream: Stream) -> float:
    """Draw from the standard normal distribution."""
    while True:
        bits = next_bits(stream)
        layer = np.int64(bits & np.uint64(255))
        x = (float(np.int64(bits >> np.uint64(11))) * 2.0**-52 - 1.0) * _WIDTHS[layer]
        if abs(x) < _WIDTHS[layer + 1]:
            return x
        if layer == 0:
            while True:
                beyond = draw_exponential(stream) / _WIDTHS[1]
                if 2 * draw_exponential(stream) > beyond * beyond:
                    return math.copysign(_WIDTHS[1] + beyond, x)
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + 1]
        if low + draw_uniform(stream) * (high - low) < math.exp(-x * x / 2):
            return x


@kernel
def draw_gamma(stream: Stream, shape: float) -> float:
    """Draw from the gamma distribution of scale 1 (Marsaglia and Tsang, 2000)."""
    boost = 1.0
    if shape < 1.0:
        boost = math.exp(-draw_exponential(stream) / shape)
        shape += 1.0
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        z = draw_normal(stream)
        root = 1.0 + c * z
        if root <= 0.0:
            continue
        cube, square, u = root * root * root, z * z, 1.0 - draw_uniform(stream)
        if u < 1.0 - 0.0331 * square * square:
            return boost * d * cube
        if math.log(u) < square / 2 + d * (1.0 - cube + math.log(cube)):
            return boost * d * cube
