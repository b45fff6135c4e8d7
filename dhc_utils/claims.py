"""The paper's claims as tests, so that stand-ins and real photos are judged by the same rules."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from . import results
from .datasets import Samples
from .distortions import distort
from .estimators import DistanceHistogram, NearestMean
from .scoring import held_out, interval, overlaps

CLAIMS = {
    "invariance": "Invariant to translation, rotation and scale",
    "uniqueness": "Each shape has its own histogram",
    "digits": "Each digit differs, but for 6 and 9",
    "euclidean": "Euclidean distance separates all classes",
    "kl": "Kullback-Leibler distance separates all classes",
    "one_and_i": "1 and I are told apart",
    "recognition": "All other characters are recognised",
    "real_time": "Fast enough for real time",
}
MIN_SAMPLES = 10


class Verdict(NamedTuple):
    """What became of one of `CLAIMS`, and the number behind it."""

    claim: str
    outcome: str
    evidence: str

    def __str__(self) -> str:
        return f"{CLAIMS[self.claim]}: {self.outcome.upper()}\n    {self.evidence}"


def conclude(name: str, *verdicts: Verdict) -> None:
    """Print verdicts and store them for notebook 00."""
    print(*verdicts, sep="\n")
    results.save(name, [verdict._asdict() for verdict in verdicts])


def grade(right: np.ndarray) -> str:
    """A claim about all samples holds with no error, and nearly holds with at most 5%."""
    return "holds" if right.all() else "nearly holds" if right.mean() >= 0.95 else "fails"


def six_as_nine(classes: np.ndarray) -> np.ndarray:
    """Merge the two classes that the paper says have one shape."""
    return np.where(classes == "6", "9", classes)


def invariance(shapes: Samples, n_bins: int, seed: int) -> Verdict:
    """Is a turned, scaled and shifted copy still nearest to an original of its class?"""
    random = np.random.RandomState(seed)
    copies = [
        distort(mask, turn=360 * turn, scale=2 ** (2 * scale - 1), shift=shift)
        for mask in shapes.items
        for turn, scale, shift in random.uniform(size=(5, 3))
    ]
    describe, classes = DistanceHistogram(n_bins).transform, six_as_nine(shapes.classes)
    nearest = KNeighborsClassifier(1, algorithm="kd_tree").fit(describe(shapes.items), classes)
    right = nearest.predict(describe(copies)) == classes.repeat(5)
    share = interval(right, shapes.photos.repeat(5))
    evidence = f"{share} % of {len(right)} turned, scaled and shifted copies keep their class"
    return Verdict("invariance", grade(right), evidence)


def digits_differ(digits: Samples, n_bins: int) -> Verdict:
    """Is each digit nearest to its own class's mean over the other photos?"""
    rows = DistanceHistogram(n_bins).transform(digits.items)
    read = held_out(NearestMean(), rows, digits.classes, digits.photos)
    right = six_as_nine(read) == six_as_nine(digits.classes)
    share = interval(right, digits.photos)
    return Verdict("digits", grade(right), f"{share} % of {len(right)} are nearest their own mean")


def separation(digits: Samples, metric: str, n_bins: int) -> Verdict:
    """Are all of a class's samples nearer to its mean than any other sample is?"""
    rows = DistanceHistogram(n_bins).transform(digits.items)
    model = NearestMean(metric).fit(rows, digits.classes)
    merged, counts, lenient = six_as_nine(digits.classes), [], []
    for name, column in zip(model.classes_, model.distances(rows).T, strict=True):
        own = digits.classes == name
        counts.append(overlaps(column, own))
        kept = own | (merged != merged[own][0])
        lenient.append(overlaps(column[kept], own[kept]))
    outcome = "fails" if any(lenient) else "holds but for 6 and 9" if any(counts) else "holds"
    evidence = f"{counts.count(0)} of {len(counts)} classes stand clear; {sum(counts)} overlaps"
    return Verdict(metric, outcome, evidence)


def one_and_i(classes: np.ndarray, read: np.ndarray) -> Verdict:
    """Are the digit 1 and the letter I each read as themselves?"""
    counts = [int((classes == name).sum()) for name in "1I"]
    either = np.isin(classes, ("1", "I"))
    right = (read == classes)[either]
    swapped = (np.isin(read[either], ("1", "I")) & ~right).sum()
    evidence = f"{right.sum()} of {counts[0]} + {counts[1]} read right, {swapped} as each other"
    outcome = grade(right) if min(counts) >= MIN_SAMPLES else "too few to tell"
    return Verdict("one_and_i", outcome, evidence)


def recognition(characters: Samples, read: np.ndarray) -> Verdict:
    """Is every character read right, if 6 and 9 may swap?"""
    right = six_as_nine(read) == six_as_nine(characters.classes)
    share = interval(right, characters.photos)
    return Verdict("recognition", grade(right), f"{share} % of {len(right)} held-out characters")
