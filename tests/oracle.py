"""The paper's algorithm as it is written, in exact arithmetic, sharing no code with the helper."""

from fractions import Fraction
from math import isqrt

import numpy as np


def paper_counts(mask, n_bins):
    pixels = {(int(x), int(y)) for y, x in np.argwhere(mask)}
    centre_x = Fraction(sum(x for x, _ in pixels), len(pixels))
    centre_y = Fraction(sum(y for _, y in pixels), len(pixels))
    border = [
        (x, y) for x, y in pixels if not {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} <= pixels
    ]
    squares = [(x - centre_x) ** 2 + (y - centre_y) ** 2 for x, y in border]
    largest = max(squares)
    counts = np.zeros(n_bins)
    for square in squares:
        counts[min(isqrt(int(square * n_bins**2 / largest)), n_bins - 1)] += 1
    return counts
