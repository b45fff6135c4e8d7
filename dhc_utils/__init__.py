"""The distance histogram to the centroid, and the harmonic histogram that extends it.

Names load on first use, so that ``dhc --help`` and worker processes start quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_NAMES = {
    "pictures": ["read_picture", "read_label_image"],
    "tables": ["read_points"],
    "folders": ["list_collection"],
    "masks": ["read_mask"],
    "segmentation": ["threshold_text", "find_signs", "extract_sign"],
    "outlines": ["Outline"],
    "histogram": ["distance_histogram"],
    "harmonics": ["harmonic_histogram"],
    "regions": ["measure_regions", "Regions"],
    "distances": ["symmetric_kl", "rerank"],
    "estimators": ["DistanceHistogram", "HarmonicHistogram", "NearestMean"],
    "scoring": ["benchmark"],
    "layout": ["find_labels"],
    "text": ["TextReader"],
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
