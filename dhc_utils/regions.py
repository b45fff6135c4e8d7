"""Measure every region of a scene at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .harmonics import feature_names, region_harmonics
from .histogram import check_options, region_histograms
from .outlines import trace
from .runs import AREA, BEGIN, END, SUM_X, SUM_Y, X0, Y1, Runs, connected_runs, labelled_runs

if TYPE_CHECKING:
    import pandas as pd

DESCRIPTORS = ("histogram", "harmonic", "upright")
COLUMNS = ("region", "x", "y", "area", "touches_frame")


def check_descriptor(descriptor: str, n_bins: int, border: str) -> None:
    """Raise ValueError unless all three are valid."""
    check_options(n_bins, border)
    if descriptor not in DESCRIPTORS:
        raise ValueError(f"descriptor must be one of {DESCRIPTORS}, got {descriptor!r}")


def descriptor_columns(descriptor: str, n_bins: int) -> list[str]:
    """Name the values of one of `DESCRIPTORS`."""
    if descriptor == "histogram":
        return [f"bin{category}" for category in range(n_bins)]
    return feature_names(upright=descriptor == "upright")


@dataclass(eq=False, repr=False)
class Regions:
    """The K regions that `measure_regions` found.

    Attributes
    ----------
    region : (K,) int
        A label image's ids; for a mask, 1, 2, ... in reading order, as `skimage.measure.label`.
    features : (K, D) float
        The descriptor that `descriptor` names.
    n_left_out : int
        How many regions were smaller than ``min_area``.
    """

    region: np.ndarray
    features: np.ndarray
    descriptor: str
    n_left_out: int
    image_shape: tuple[int, ...]
    runs: Runs
    binning: tuple[int, str, bool]

    def __len__(self) -> int:
        return len(self.region)

    def __repr__(self) -> str:
        return f"Regions({len(self)} measured, {self.n_left_out} left out)"

    @cached_property
    def histogram(self) -> np.ndarray:
        """(K, n_bins) the paper's descriptor, whatever `features` holds."""
        if self.descriptor == "histogram":
            return self.features
        return region_histograms(self.runs, *self.binning)

    @property
    def area(self) -> np.ndarray:
        """(K,) numbers of pixels."""
        return self.runs.regions[:, AREA]

    @property
    def x(self) -> np.ndarray:
        """(K,) centroid columns."""
        return self.runs.regions[:, SUM_X] / self.area

    @property
    def y(self) -> np.ndarray:
        """(K,) centroid rows."""
        return self.runs.regions[:, SUM_Y] / self.area

    @property
    def box(self) -> np.ndarray:
        """(K, 4) x0, y0, x1, y1, with the ends exclusive."""
        return self.runs.regions[:, X0 : Y1 + 1]

    @property
    def touches_frame(self) -> np.ndarray:
        """(K,) whether the picture's edge may have cut the region."""
        height, width = self.image_shape
        return (self.box == (0, 0, width, height)).any(axis=1)

    def mask(self, index: int) -> np.ndarray:
        """Return the region at a position (not an id) as a mask the size of its box."""
        x0, y0, x1, y1 = self.box[index].tolist()
        mask = np.zeros((y1 - y0, x1 - x0), bool)
        for row, start, stop in self.spans(index).tolist():
            mask[row - y0, start - x0 : stop - x0] = True
        return mask

    def paint(self, values: ArrayLike, background: float = 0) -> np.ndarray:
        """Return an image with each region in its value, from (K,) numbers or (K, 3) colours."""
        values = np.asarray(values)
        image = np.full((*self.image_shape, *values.shape[1:]), background, values.dtype)
        for index, value in enumerate(values):
            for row, start, stop in self.spans(index).tolist():
                image[row, start:stop] = value
        return image

    def spans(self, index: int) -> np.ndarray:
        """Return a region's runs as (R, 3) row, first column, one past the last column."""
        begin, end = self.runs.regions[index, BEGIN : END + 1]
        return self.runs.spans[begin:end]

    def to_frame(self) -> "pd.DataFrame":
        """Return a table with one row per region: position, size and `features`."""
        import pandas as pd

        names = descriptor_columns(self.descriptor, self.binning[0])
        basics = pd.DataFrame({column: getattr(self, column) for column in COLUMNS})
        return pd.concat([basics, pd.DataFrame(self.features, columns=names)], axis=1)


def measure_regions(
    image: ArrayLike,
    n_bins: int = 18,
    *,
    labels: bool = False,
    descriptor: str = "histogram",
    border: str = "pixels",
    soft: bool = False,
    min_area: int = 2,
) -> Regions:
    """Measure every 8-connected region of a mask, or every id of a label image.

    Parameters
    ----------
    image : (H, W) array
        A mask: 0 and one other value. With `labels`, whole-number ids, where 0 is background.
    n_bins, border, soft
        As in `distance_histogram`.
    descriptor : {"histogram", "harmonic", "upright"}
        What `features` holds: the paper's histogram, or the harmonic one in either form.
    min_area : int
        Smaller regions are left out and counted. So is any single pixel, which has no histogram.

    Examples
    --------
    >>> scene = np.zeros((9, 50), bool); scene[4:7, 39:42] = scene[0, 0] = True
    >>> found = measure_regions(scene)
    >>> found, found.x.tolist(), found.y.tolist()
    (Regions(1 measured, 1 left out), [40.0], [5.0])
    """
    check_descriptor(descriptor, n_bins, border)
    image = np.asarray(image)
    if labels:
        runs, ids = labelled_runs(image)
    else:
        runs = connected_runs(image)
        ids = np.arange(1, len(runs.regions) + 1)
    large = runs.regions[:, AREA] >= max(min_area, 2)
    n_left_out = len(ids) - int(np.count_nonzero(large))
    if n_left_out:
        runs, ids = Runs(runs.spans, runs.regions[large]), ids[large]
    binning = (n_bins, border, soft)
    if descriptor == "histogram":
        features = region_histograms(runs, *binning)
    else:
        features = region_harmonics(trace(runs), upright=descriptor == "upright")
    return Regions(ids, features, descriptor, n_left_out, image.shape, runs, binning)
