"""Shapes that several tests build."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image


def masks(max_side=14):
    sides = st.tuples(st.integers(1, max_side), st.integers(1, max_side))
    return arrays(bool, sides, fill=st.nothing()).filter(lambda mask: mask.sum() > 1)


def disc(radius, hole=0):
    y, x = np.mgrid[-radius - 2 : radius + 3, -radius - 2 : radius + 3]
    return (np.hypot(x, y) <= radius) & (np.hypot(x, y) >= hole)


def letter_f():
    mask = np.zeros((40, 64), bool)
    mask[4:36, 6:16] = mask[4:12, 6:44] = mask[18:24, 6:30] = True
    return mask


def blob(seed, count=400):
    rng, turn = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, count, endpoint=False)
    radius = 1 + sum(
        rng.uniform(0, 0.15) * np.cos(h * turn + rng.uniform(0, 7)) for h in range(2, 7)
    )
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn)])


def turns_and_flips(mask):
    return [np.rot90(side, turn) for side in (mask, mask.T) for turn in range(4)]


def save_mask(path, mask):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.pad(mask, 3).astype(np.uint8) * 255).save(path)
    return path
