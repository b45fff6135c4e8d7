"""The paper's descriptor: the histogram of distances from the border to the centroid."""

from numbers import Integral

import numpy as np

from .compiled import compiled, inlined
from .outlines import Outline, Shape, shape_loops, trace
from .runs import AREA, BEGIN, END, ROW, START, STOP, SUM_X, SUM_Y, Runs, shape_runs

MAX_BINS = 10_000
# A distance exactly on a bin's edge belongs to the upper bin, whichever way it was rounded.
_EDGE_TOLERANCE = 1e-11


def distance_histogram(
    shape: Shape,
    n_bins: int = 18,
    *,
    border: str = "pixels",
    soft: bool = False,
    normalize: bool = True,
) -> np.ndarray:
    """Return the histogram of a shape's border distances to its centroid (equations 1 to 3).

    Parameters
    ----------
    shape : (H, W) array or Outline
        All the foreground of a mask is the shape, and the borders of its holes count.
    n_bins : int
        Equal bins from 0 to the largest distance, which falls in the last. At most 10,000.
    border : {"pixels", "arc"}
        Count border pixels, as the paper does, or weigh a smoothed outline by its length. An
        `Outline` has no pixels, so it is always measured by length.
    soft : bool
        Share each point between the two bins whose centres are nearest.
    normalize : bool
        Divide by the perimeter, so that the bins sum to 1.

    Returns
    -------
    (n_bins,) float array

    Raises
    ------
    ValueError
        If the mask is empty, one pixel, not 2-D, or has several values besides 0.

    Examples
    --------
    >>> distance_histogram(np.ones((1, 5), bool), 4, normalize=False).tolist()
    [1.0, 0.0, 2.0, 2.0]
    """
    check_options(n_bins, border)
    if isinstance(shape, Outline):
        return _arc_histograms(*shape_loops(shape), int(n_bins), bool(soft), bool(normalize))[0]
    return region_histograms(shape_runs(shape), n_bins, border, soft, normalize)[0]


def check_options(n_bins: int, border: str) -> None:
    """Raise ValueError unless both are valid."""
    whole = type(n_bins) is int or (isinstance(n_bins, Integral) and n_bins is not True)
    if not (whole and 1 <= n_bins <= MAX_BINS):
        raise ValueError(f"n_bins must be a whole number from 1 to {MAX_BINS}, got {n_bins!r}")
    if border not in ("pixels", "arc"):
        raise ValueError(f"border must be 'pixels' or 'arc', got {border!r}")


def region_histograms(
    runs: Runs, n_bins: int, border: str, soft: bool, normalize: bool = True
) -> np.ndarray:
    """Return the (K, n_bins) histograms of regions of at least two pixels."""
    if border == "arc":
        return _arc_histograms(*trace(runs), int(n_bins), bool(soft), bool(normalize))
    return _pixel_histograms(*runs, int(n_bins), bool(soft), bool(normalize))


@inlined
def _deposit(histograms: np.ndarray, row: int, position: float, weight: float, soft: bool) -> None:
    """Add weight at a position that runs from 0 to the number of bins."""
    last = histograms.shape[1] - 1
    if soft:
        position = min(max(position - 0.5, 0.0), last)
        lower = int(position)
        histograms[row, lower] += weight * (1 - (position - lower))
        histograms[row, min(lower + 1, last)] += weight * (position - lower)
    else:
        histograms[row, np.uint64(min(int(position + _EDGE_TOLERANCE), last))] += weight


@compiled
def _border_spans(spans: np.ndarray, begin: int, end: int, border: np.ndarray) -> int:
    """Write the stretches of pixels that have a 4-neighbour outside, and return their number."""
    one, last = np.uint64(1), np.uint64(end)  # unsigned indices need no check for wrap-around
    count, above, below = np.uint64(0), np.uint64(begin), np.uint64(begin)
    for index in range(begin, end):
        run = np.uint64(index)
        row, start, stop = spans[run, ROW], spans[run, START], spans[run, STOP]
        while spans[above, ROW] < row - 1:
            above += one
        while below < last and spans[below, ROW] <= row:
            below += one
        pending = start
        # The interior is what the rows above and below both cover, less the run's two ends.
        while spans[above, ROW] == row - 1 and below < last and spans[below, ROW] == row + 1:
            above_stop, below_stop = spans[above, STOP], spans[below, STOP]
            inner_start = max(start + 1, spans[above, START], spans[below, START])
            inner_stop = min(stop - 1, above_stop, below_stop)
            if inner_start < inner_stop:
                border[count, ROW], border[count, START] = row, pending
                border[count, STOP] = inner_start
                count, pending = count + one, inner_stop
            if min(above_stop, below_stop) >= stop:
                break
            if above_stop < below_stop:
                above += one
            else:
                below += one
        border[count, ROW], border[count, START], border[count, STOP] = row, pending, stop
        count += one
    return int(count)


@compiled
def _pixel_histograms(
    spans: np.ndarray, regions: np.ndarray, n_bins: int, soft: bool, normalize: bool
) -> np.ndarray:
    histograms = np.zeros((len(regions), n_bins))
    most_runs = 0
    for region in range(len(regions)):
        most_runs = max(most_runs, regions[region, END] - regions[region, BEGIN])
    border = np.empty((4 * most_runs, 3), np.int32)
    for region in range(len(regions)):
        count = _border_spans(spans, regions[region, BEGIN], regions[region, END], border)
        # Offsets times the area are whole numbers, so shifts, turns and flips change no digit.
        area, sum_x, sum_y = regions[region, AREA], regions[region, SUM_X], regions[region, SUM_Y]
        farthest, perimeter = 0.0, 0
        own = spans[regions[region, BEGIN] : regions[region, END]]
        for run in range(len(own)):  # the farthest pixel is at an end of its run
            dx = float(max(sum_x - area * own[run, START], area * (own[run, STOP] - 1) - sum_x))
            dy = float(area * own[run, ROW] - sum_y)
            farthest = max(farthest, dx * dx + dy * dy)
        scale = n_bins / np.sqrt(farthest)
        for span in range(count):
            dy = float(area * border[span, ROW] - sum_y)
            column = border[span, START]
            perimeter += border[span, STOP] - column
            while column < border[span, STOP]:  # mostly one pixel, too few for a counted loop
                dx, column = float(area * column - sum_x), column + 1
                _deposit(histograms, region, scale * np.sqrt(dx * dx + dy * dy), 1.0, soft)
        if normalize:
            for category in range(n_bins):
                histograms[region, category] /= perimeter
    return histograms


@compiled
def _arc_histograms(
    x: np.ndarray,
    y: np.ndarray,
    loop_ends: np.ndarray,
    region_ends: np.ndarray,
    n_bins: int,
    soft: bool,
    normalize: bool,
) -> np.ndarray:
    histograms = np.zeros((len(region_ends) - 1, n_bins))
    for region in range(len(histograms)):
        farthest = perimeter = 0.0
        for vertex in range(loop_ends[region_ends[region]], loop_ends[region_ends[region + 1]]):
            farthest = max(farthest, x[vertex] ** 2 + y[vertex] ** 2)
        scale = n_bins / np.sqrt(farthest)
        for loop in range(region_ends[region], region_ends[region + 1]):
            for vertex in range(loop_ends[loop], loop_ends[loop + 1] - 1):
                x0, y0 = scale * x[vertex], scale * y[vertex]
                dx, dy = scale * x[vertex + 1] - x0, scale * y[vertex + 1] - y0
                length = np.sqrt(dx * dx + dy * dy)
                if length == 0:
                    continue
                perimeter += length
                # Measure along the edge from its point nearest the centroid, out to either side.
                along = (x0 * dx + y0 * dy) / length
                gap = ((x0 * dy - y0 * dx) / length) ** 2
                if along + length > 0:
                    _deposit_ray(histograms, region, gap, max(along, 0.0), along + length, soft)
                if along < 0:
                    _deposit_ray(histograms, region, gap, max(-along - length, 0.0), -along, soft)
        for category in range(n_bins):
            histograms[region, category] /= perimeter if normalize else scale
    return histograms


@compiled
def _deposit_ray(
    histograms: np.ndarray, row: int, gap: float, near: float, far: float, soft: bool
) -> None:
    """Add the points at distance ``sqrt(gap + t**2)`` for t from `near` to `far`.

    The stretch is cut wherever the binning changes, so a long edge counts as its points would.
    """
    inner, outer = np.sqrt(gap + near * near), np.sqrt(gap + far * far)
    knot = np.floor(inner + 0.5 * soft) + 1 - 0.5 * soft
    while near < far:
        cut = far if knot >= outer else np.sqrt(max(knot * knot - gap, near * near))
        middle = np.sqrt(gap + ((near + cut) / 2) ** 2)
        mean = (inner + 4 * middle + min(knot, outer)) / 6  # Simpson's rule
        _deposit(histograms, row, mean, cut - near, soft)
        near, inner, knot = cut, knot, knot + 1
