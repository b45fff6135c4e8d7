"""Time rivals in turns, so that a slow spell of the machine falls on all alike."""

import os
import platform
import time
from collections.abc import Callable
from statistics import median
from typing import Any


def milliseconds(*calls: Callable[[], Any], seconds: float = 1.5, rounds: int = 5) -> list[float]:
    """Return each call's median time, after one untimed call."""
    repeats = []
    for call in calls:
        call()
        repeats.append(max(1, int(0.005 / _seconds(call, 1))))
    times: list[list[float]] = [[] for _ in calls]
    end = time.perf_counter() + seconds
    while len(times[0]) < rounds or time.perf_counter() < end:
        for own, call, count in zip(times, calls, repeats, strict=True):
            own.append(_seconds(call, count))
    return [float(f"{1000 * median(own):.3g}") for own in times]


def _seconds(call: Callable[[], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


def race(job: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any]) -> dict[str, Any]:
    """Return one row of a table of timings."""
    own, other = milliseconds(ours, theirs)
    row = {"job": job, "ms": own, "peer": peer, "peer ms": other, "speed-up": round(other / own, 1)}
    print(*row.values(), sep=" | ", flush=True)
    return row


def machine() -> str:
    """Describe the hardware, without naming the host."""
    system = f"{platform.machine()} {platform.system()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"
