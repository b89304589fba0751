"""The rows of the benchmark, and how rivals are timed side by side."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import agreement
import numpy as np

OURS, MINDSPORE = "sporeform", "MindSpore"
#: A row is also timed against a plain copy from this many bytes up.
LARGE_BYTES = 1 << 20
#: A peer is called only once if it takes this long, and this many times as long as another peer.
SLOW_SECONDS, FAR_BEHIND = 0.002, 3
#: The environment that holds libraries' thread pools to one thread.
ONE_THREAD = {"TOKENIZERS_PARALLELISM": "false"} | {
    f"{name}_NUM_THREADS": "1"
    for name in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA", "OPENCV_FOR_THREADS")
}


@dataclass
class Result:
    """What one row measured."""

    #: Each rival's time per item.
    seconds: dict[str, float]
    #: How near each peer's output is to ours, as one of `agreement.GRADES`.
    grades: dict[str, str] = field(default_factory=dict)
    #: The peers whose outputs are further from ours than they should be.
    disputes: list[str] = field(default_factory=list)
    #: Our time over that of a plain copy of as many bytes, for memory-bound ops on large inputs.
    copies: float | None = None
    #: A figure other than a time, such as a share or a size, with its unit.
    figure: str = ""

    def judge(self, peer, ours, theirs, required):
        """Grade a peer's output, and dispute it if that is below `required`."""
        self.grades[peer] = grade = agreement.grade(ours, theirs)
        if agreement.GRADES.index(grade) > agreement.GRADES.index(required):
            self.disputes.append(peer)


class Row(NamedTuple):
    """One workload, on one input, through one interface."""

    name: str
    input: str
    interface: str
    #: Does all of the work, so that rows which are not chosen cost nothing. None skips the row.
    measure: Callable[[], Result | None]


def with_peers():
    """Tell whether peers run. The AVX2 pass times sporeform alone."""
    return "SPOREFORM_BENCHMARK_ALONE" not in os.environ


def pin():
    """Hold this process to one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def wait_for_threads():
    """Return once this process's other threads have next to nothing to do."""

    def theirs():
        return time.process_time() - time.thread_time()

    before = -math.inf
    while (now := theirs()) - before > 0.0001:
        before = now
        time.sleep(0.001)


def race(rivals, rounds=4, seconds=0.002, clock=time.process_time):
    """Return each callable's best time per call. The caller has warmed them up.

    Rivals take turns, so that a slow spell of the machine hits them all. Each turn makes enough
    calls to last `seconds`. The default clock is the process's CPU time, which suits one core; pass
    `time.perf_counter` for work on several.
    """

    def turn(call, count):
        start = clock()
        for _ in range(count):
            call()
        return (clock() - start) / count

    best = {name: turn(call, 1) for name, call in rivals.items()}
    fastest = min((spent for name, spent in best.items() if name != OURS), default=math.inf)
    limit = max(SLOW_SECONDS, FAR_BEHIND * fastest)
    running = [name for name, spent in best.items() if name == OURS or spent < limit]
    for _ in range(rounds):
        for name in running:
            # A first call may be far slower than the rest, so the count follows the best time.
            count = max(1, round(seconds / max(best[name], 1e-6)))
            best[name] = min(best[name], turn(rivals[name], count))
    return best


def contest(calls, items=1, required="close", views=None, copied_bytes=None, **timing):
    """Check that rivals give the same output, and time them.

    Args:
        calls: Each rival's function of no arguments, which returns its output. A peer that raises
            refuses this input, and is left out.
        items: How many images, rows or texts a call handles.
        required: The lowest grade that passes, or a dict of it by peer; the rest need "close".
        views: For some rivals, a function that lays the output out like ours. It is not timed.
        copied_bytes: For a memory-bound op, turns our output into the bytes to compare it with.
        timing: Passed on to `race`.
    """
    views, result = views or {}, Result({})
    ours, running = calls[OURS](), {OURS: calls[OURS]}
    size = copied_bytes(ours) if copied_bytes else 0
    ours = views[OURS](ours) if OURS in views else ours
    for name, call in calls.items():
        if name == OURS or not with_peers():
            continue
        try:
            theirs = call()
        except Exception:
            result.grades[name] = agreement.REFUSED
            continue
        running[name] = call
        lowest = required.get(name, "close") if isinstance(required, dict) else required
        result.judge(name, ours, views[name](theirs) if name in views else theirs, lowest)
    ours = theirs = None
    times = race(running, **timing)
    if size >= LARGE_BYTES:
        # A race of its own, in which no peer's output pushes either of the two out of the cache.
        pair = race({OURS: calls[OURS], "copy": np.ones(size, np.uint8).copy}, **timing)
        result.copies = pair[OURS] / pair["copy"]
    result.seconds = {name: spent / items for name, spent in times.items()}
    return result
