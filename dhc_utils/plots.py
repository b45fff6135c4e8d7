"""The figures that several notebooks draw, in one style."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import Circle, PathPatch, Rectangle
from matplotlib.textpath import TextPath
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullFormatter
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from .glyphs import PAPER_CLASSES
from .outlines import Outline, Shape, shape_loops
from .places import output_folder, replacing
from .regions import Regions

WIDTH = 9
# Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222",
           "#999933", "#882255", "#332288")  # fmt: skip
_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "Arial Unicode MS")


def use_style() -> None:
    """Set the look of figures and tables."""
    mpl.rcParams.update(
        {
            "figure.figsize": (WIDTH, 3.2),
            "figure.dpi": 90,
            "figure.constrained_layout.use": True,
            "font.family": ["DejaVu Sans", *sorted(set(_CJK_FONTS) & set(get_font_names()))],
            "axes.prop_cycle": mpl.rcsetup.cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": "medium",
            "legend.frameon": False,
            "text.parse_math": False,  # a class named $x$ stays text
        }
    )
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    pd.set_option("display.max_colwidth", None, "display.width", 200, "display.max_columns", 40)
    pd.set_option("display.html.use_mathjax", False)


def write(figure: Figure, path: Path) -> None:
    """Save a figure in the format that its suffix names."""
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110, format=path.suffix[1:] or "png")


def show(name: str | None = None, *, shareable: bool = True) -> None:
    """Show the current figure, and save a named one in figures/.

    One that is not `shareable`, because it shows a public set's pictures, goes to build/.
    """
    if name:
        file = f"{name}.{os.environ.get('DHC_FIGURE_FORMAT', 'png')}"
        write(plt.gcf(), output_folder() / ("figures" if shareable else "build/figures") / file)
    plt.show()


def panels(count: int, columns: int | None = None, height: float = 3, **options: Any) -> Any:
    """Return `count` axes in rows that fill the page's width; each row is `height` inches."""
    columns = columns or count
    rows = -(-count // columns)
    _, axes = plt.subplots(rows, columns, figsize=(WIDTH, height * rows), squeeze=False, **options)
    for spare in axes.flat[count:]:
        spare.remove()
    return axes.ravel()[:count]


def colour(name: str) -> Any:
    """Return a character's colour, the same in every figure; grey for what the paper lacks."""
    index = PAPER_CLASSES.find(name)
    if index < 0:
        return (0.6, 0.6, 0.6)
    return mpl.colors.to_rgb(COLOURS[index] if index < 10 else plt.get_cmap("tab20b")(index - 10))


def picture(ax: Axes, item: Shape, title: str = "") -> None:
    """Draw a photo, a mask (dark on white) or an outline, without axes."""
    if isinstance(item, Outline):
        ax.fill(*item.xy.T, color="0.2")
        ax.set_aspect("equal")
        ax.yaxis.set_inverted(True)
    elif item.dtype == bool:
        step = 1 + max(item.shape) // 1500
        ax.imshow(item[::step, ::step], cmap="gray_r", vmin=0, vmax=1.25)
    else:
        ax.imshow(item, cmap="gray", vmin=0, vmax=255)
    ax.set_title(title, fontsize="small")
    ax.set_axis_off()


def gallery(items: Sequence[Shape], titles: Sequence[str] = (), columns: int = 8) -> Figure:
    """Draw pictures or shapes in rows."""
    columns = min(columns, len(items))
    axes = panels(len(items), columns, min(2.2, 0.85 * WIDTH / columns) + 0.3 * bool(len(titles)))
    for index, (ax, item) in enumerate(zip(axes, items, strict=True)):
        picture(ax, item, titles[index] if len(titles) else "")
    return plt.gcf()


def boxes(ax: Axes, corners: ArrayLike, color: Any = COLOURS[1]) -> None:
    """Outline (K, 4) boxes x0, y0, x1, y1."""
    for x0, y0, x1, y1 in np.reshape(corners, (-1, 4)):
        ax.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=color, lw=1.5))


def colour_key(ax: Axes) -> None:
    """Write the paper's classes in their colours."""
    for index, name in enumerate(PAPER_CLASSES):
        ax.text(index + 0.5, 0.5, name, c=colour(name), size=20, weight="bold", ha="center")
    ax.set(xlim=(0, len(PAPER_CLASSES)), ylim=(0.3, 1))
    ax.set_axis_off()


def by_class(above: Axes, below: Axes, regions: Regions, names: Sequence[str]) -> None:
    """Paint each region in its class's colour, and write the classes in the same places below.

    A region named "" is left faint.
    """
    shades = [colour(name) if name else (0.93, 0.93, 0.93) for name in names]
    painted = regions.paint(np.reshape(shades, (-1, 3)).astype(np.float32), background=1)
    picture(above, painted, "regions, coloured by class")
    picture(below, np.ones_like(painted), "read as")
    write_in_boxes(below, regions.box, names)


def write_in_boxes(ax: Axes, corners: ArrayLike, names: Sequence[str]) -> None:
    """Write characters in their colours, each as tall as its box x0, y0, x1, y1."""
    for (x0, y0, x1, y1), name in zip(np.reshape(corners, (-1, 4)), names, strict=True):
        if name.isalnum():
            text = TextPath((-0.33, 0), name, size=1)
            place = Affine2D().scale(y1 - y0, y0 - y1).scale(1.2).translate((x0 + x1) / 2, y1)
            ax.add_artist(PathPatch(place.transform_path(text), color=colour(name), lw=0))


def bin_colours(n_bins: int) -> np.ndarray:
    """Return one colour for each distance bin, from the centroid outwards."""
    return plt.get_cmap("viridis")(np.linspace(0, 0.92, n_bins))


def rings(ax: Axes, shape: Shape, n_bins: int, title: str = "") -> None:
    """Draw a shape's centroid, the edges of its distance bins, and its border coloured by bin."""
    x, y, ends, _ = shape_loops(shape)
    points = np.column_stack([x, y]) / np.hypot(x, y).max()
    loops = np.split(points, ends[1:-1])
    body = mpl.path.Path.make_compound_path(*map(mpl.path.Path, loops))
    ax.add_artist(PathPatch(body, color="0.9", lw=0))
    for edge in np.arange(1, n_bins + 1) / n_bins:
        ax.add_artist(Circle((0, 0), edge, fill=False, color="0.7", lw=0.5))
    pieces, categories = [], []
    for loop in loops:  # one line for each stretch within a bin
        along = np.r_[0, np.hypot(*np.diff(loop, axis=0).T).cumsum()]
        even = np.linspace(0, along[-1], 3 + int(100 * along[-1]))
        loop = np.column_stack([np.interp(even, along, axis) for axis in loop.T])
        category = np.minimum(np.hypot(*loop.T) * n_bins, n_bins - 1).astype(int)
        starts = np.flatnonzero(np.diff(category, prepend=-1))
        pieces += [loop[a : b + 1] for a, b in zip(starts, [*starts[1:], len(loop)], strict=True)]
        categories += list(category[starts])
    border = LineCollection(pieces, colors=bin_colours(n_bins)[categories], linewidths=2.5)
    ax.add_collection(border, autolim=False)
    ax.plot(0, 0, "+", color=COLOURS[3], markersize=11, markeredgewidth=2)
    ax.set(xlim=(-1.05, 1.05), ylim=(1.05, -1.05), aspect="equal", title=title)
    ax.set_axis_off()


def along_border(ax: Axes, points: np.ndarray, values: np.ndarray, title: str, **style: Any) -> Any:
    """Draw (N, 2) border points coloured by a value; returns what a colour bar needs."""
    ax.fill(*points.T, color="0.93")
    ax.set(aspect="equal", title=title)
    ax.invert_yaxis()
    ax.set_axis_off()
    return ax.scatter(points[:, 0], points[:, 1], 9, values, **style)


def class_map(ax: Axes, points: np.ndarray, classes: np.ndarray) -> None:
    """Draw (n, 2) points by class, with a legend if there are few classes."""
    names, dots = np.unique(classes), []
    for index, name in enumerate(names):
        style = {"color": COLOURS[index % len(COLOURS)], "marker": "os^Dv<>"[index % 7]}
        dots += ax.plot(*points[classes == name].T, ls="", ms=4, **style)  # type: ignore[arg-type]
    if len(names) <= 15:
        ax.legend(dots, names, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(xlabel="first principal component", ylabel="second principal component")


def bars(ax: Axes, histogram: np.ndarray, title: str = "", ylabel: str = "share of border") -> None:
    """Draw one histogram in the colours of `rings`."""
    ax.bar(np.arange(len(histogram)) + 1, histogram, color=bin_colours(len(histogram)))
    _bin_axis(ax, title, ylabel)


def lines(
    ax: Axes, rows: ArrayLike, title: str = "", ylabel: str = "share of border", **style: Any
) -> None:
    """Draw histograms, one per row, as lines."""
    rows = np.atleast_2d(np.asarray(rows))
    ax.plot(np.arange(rows.shape[1]) + 1, rows.T, **style)
    _bin_axis(ax, title, ylabel)


def _bin_axis(ax: Axes, title: str, ylabel: str) -> None:
    ax.set(xlabel="distance bin", ylabel=ylabel, title=title)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def class_histograms(rows: np.ndarray, classes: np.ndarray, columns: int = 5) -> None:
    """Draw a panel for each class: every sample's histogram, and their mean."""
    names = np.unique(classes).tolist()
    gap = " " if max(map(len, names)) < 10 else "\n"
    for ax, name in zip(panels(len(names), columns, 2.1, sharey=True), names, strict=True):
        own = rows[classes == name]
        shade = colour(name) if len(name) == 1 else COLOURS[names.index(name) % len(COLOURS)]
        lines(ax, own, color=shade, alpha=0.3, lw=0.8)
        lines(ax, own.mean(axis=0), f"{name[:18]}{gap}(n = {len(own)})", color=shade, lw=2)
        ax.label_outer()


def class_distances(distances: np.ndarray, classes: np.ndarray, ylabel: str) -> None:
    """Draw a panel for each class mean, with every sample's distance to it."""
    names, column = np.unique(classes, return_inverse=True)
    order = np.argsort(column, kind="stable")
    place = np.empty(len(order))
    place[order] = np.concatenate([np.linspace(-0.3, 0.3, n) for n in np.bincount(column)])
    axes = panels(len(names), 2, 1.6, sharey=True)
    for ax, name, to_mean in zip(axes, names, distances.T, strict=True):
        ax.scatter(column + place, to_mean, 6, [colour(other) for other in classes])
        ax.axhline(to_mean[classes == name].max(), color="0.3", ls="--", lw=0.8)
        ax.set_xticks(range(len(names)), names)
        ax.set_title(f"to the mean of {name}")
    plt.gcf().supxlabel("class of the sample", fontsize="medium")
    plt.gcf().supylabel(ylabel, fontsize="medium")


def confusion(ax: Axes, classes: ArrayLike, read: ArrayLike, title: str = "") -> None:
    """Draw how often each class (row) is read as each class (column)."""
    rows, names = np.unique(classes), np.union1d(classes, read)
    counts = pd.crosstab(np.asarray(classes), np.asarray(read))
    counts = counts.reindex(index=rows, columns=names, fill_value=0).to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = min(10, 230 / len(names))
    for row, column in zip(*np.nonzero(counts), strict=True):
        ink = "white" if shares[row, column] > 0.5 else "black"
        ax.text(column, row, counts[row, column], ha="center", va="center", c=ink, size=size)
    turn = 90 * (max(map(len, names)) > 2)
    ax.set_xticks(range(len(names)), names, rotation=turn, size=size)
    ax.set_yticks(range(len(rows)), rows, size=size)
    ax.set(xlabel="read as", ylabel="true class", title=title)


def curves(
    ax: Axes, x: ArrayLike, series: Mapping[str, Any], *, log: bool = False, **labels: Any
) -> None:
    """Draw named curves; one of shape (N, 3) holds a value and its interval's ends."""
    x = np.asarray(x)
    for (name, values), marker in zip(series.items(), "os^Dv<>PX*", strict=False):
        y = np.asarray(values).reshape(len(x), -1).T
        errors = np.abs(y[1:] - y[0]) if len(y) == 3 else None
        ax.errorbar(x, y[0], errors, label=name, marker=marker, ms=3.5, elinewidth=0.8)
    if log:
        ax.set_xscale("log")
        ax.set_xticks(x[:: 1 + len(x) // 8])
        ax.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    ax.set(**labels)


def legend(ax: Axes) -> None:
    """Put one panel's legend above the whole figure."""
    handles, names = ax.get_legend_handles_labels()
    plt.gcf().legend(handles, names, loc="outside upper center", ncols=min(len(names), 6))
