"""Masks from the paper's two kinds of photo: printed labels and traffic signs."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

from .pictures import to_grey

SIGN_SIZE = 96


def text_grey(image: np.ndarray) -> np.ndarray:
    """Return a photo of text as grey uint8, or raise ValueError."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.size == 0:
        raise ValueError(f"image must be uint8 and not empty, got {image.dtype} {image.shape}")
    return to_grey(image)


def threshold_text(image: np.ndarray, window: int = 40, level: float = 0.5) -> np.ndarray:
    """Return the ink of dark print on light paper, under uneven light.

    Each pixel is compared with a level between the paper and the darkest ink around it, which
    is Bernsen's rule. Both are estimated on a coarse grid, since light changes slowly.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) uint8
    window : int
        The neighbourhood in pixels: about a character's height, and wider than any stroke.
    level : float
        0 is the paper's tone and 1 the ink's; higher gives thinner strokes.

    Returns
    -------
    (H, W) bool
    """
    return threshold_levels(image, window, [level])[0]


def threshold_levels(image: np.ndarray, window: int, levels: Sequence[float]) -> list[np.ndarray]:
    """Return `threshold_text` for several levels, estimating paper and ink once."""
    grey = text_grey(image)
    height, width = grey.shape
    cell = max(1, round(window / 5))
    if height % cell or width % cell:
        grey = np.pad(grey, ((0, -height % cell), (0, -width % cell)), mode="edge")
    bands = grey.reshape(-1, cell, grey.shape[1])
    darkest = np.ascontiguousarray(bands.min(axis=1).T).reshape(-1, cell, len(bands)).min(axis=1).T
    means = np.asarray(Image.fromarray(grey).reduce(cell))
    paper = _spread(_spread(means, np.maximum), np.maximum).astype(np.float32)
    # Ink counts as at least 30% darker than paper, so that bare paper's noise stays paper.
    depth = np.maximum(paper - _spread(darkest, np.minimum), 0.3 * paper)
    limits = (np.repeat((paper - level * depth).astype(np.uint8), cell, axis=1) for level in levels)
    return [(bands < limit[:, None]).reshape(grey.shape)[:height, :width] for limit in limits]


def _spread(grid: np.ndarray, extreme: np.ufunc) -> np.ndarray:
    """Return the extreme of each 3 x 3 neighbourhood."""
    for _ in range(2):
        source, grid = grid, grid.copy(order="K")
        extreme(grid[1:], source[:-1], out=grid[1:])
        extreme(grid[:-1], source[1:], out=grid[:-1])
        grid = grid.T
    return grid


def find_signs(photo: np.ndarray, min_size: int = 28) -> np.ndarray:
    """Return (K, 4) boxes x0, y0, x1, y1 of a photo's squarish red or blue patches."""
    red, green, blue = np.moveaxis(
        ndimage.uniform_filter(photo[..., :3].astype(float), (3, 3, 1)), 2, 0
    )
    total = red + green + blue + 30
    boxes = []
    for colour in ((red - np.maximum(green, blue)) / total > 0.07, (blue - red) / total > 0.16):
        patches, _ = ndimage.label(colour)
        for patch, (rows, columns) in enumerate(ndimage.find_objects(patches), start=1):
            height, width = rows.stop - rows.start, columns.stop - columns.start
            squarish = min(height, width) >= max(min_size, 0.7 * max(height, width))
            if squarish and ndimage.binary_fill_holes(patches[rows, columns] == patch).mean() > 0.4:
                boxes.append((columns.start, rows.start, columns.stop, rows.stop))
    return np.array(boxes, int).reshape(-1, 4)


def extract_sign(crop: np.ndarray) -> np.ndarray:
    """Return the light figure in the middle of a traffic sign: its arrow, bar, letters or field.

    Parameters
    ----------
    crop : (H, W, 3) uint8
        One sign with a margin of about a tenth on each side.

    Returns
    -------
    (96, 96) bool, empty if no figure stands out
    """
    from skimage.transform import resize

    small = resize(crop[..., :3].astype(float), (SIGN_SIZE, SIGN_SIZE), order=1, anti_aliasing=True)
    # Without its blue channel, a sign's white is light and its red and blue paint are dark.
    light = ndimage.gaussian_filter(small[..., :2].mean(axis=2), 1)
    radius = np.hypot(*np.mgrid[-1 : 1 : SIGN_SIZE * 1j, -1 : 1 : SIGN_SIZE * 1j])
    middle = radius < 0.5
    if np.ptp(light[middle]) < 0.5:
        return np.zeros_like(middle)
    pieces, _ = ndimage.label((light > threshold_otsu(light[middle])) & (radius < 0.66))
    return np.isin(pieces, pieces[middle]) & (pieces > 0)
