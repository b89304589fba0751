"""Time rivals side by side, and print the results as ratios."""

import math
import os
import time

OURS = "sporeform"


def one_core():
    """Hold this process, and the thread pools of libraries imported later, to one core."""
    for name in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA", "OPENCV_FOR_THREADS"):
        os.environ[f"{name}_NUM_THREADS"] = "1"
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]})


def race(rivals, rounds=5, seconds=0.01, clock=time.process_time):
    """Return each callable's best time per call.

    Rivals take turns, so that a slow spell of the machine hits them all. Each turn makes enough
    calls to last `seconds`. The default clock is the process's CPU time, which suits one core; pass
    `time.perf_counter` for work on several.
    """

    def turn(call, count):
        start = clock()
        for _ in range(count):
            call()
        return (clock() - start) / count

    counts = {}
    for name, call in rivals.items():
        call()
        counts[name] = max(1, round(seconds / max(turn(call, 1), 1e-6)))
    best = dict.fromkeys(rivals, math.inf)
    for _ in range(rounds):
        for name, call in rivals.items():
            best[name] = min(best[name], turn(call, counts[name]))
    return best


def geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def lead(times, peer=None):
    """Return how many times faster we are than `peer`, or than the fastest peer."""
    others = [t for name, t in times.items() if name != OURS and peer in (None, name)]
    return min(others) / times[OURS] if others else None


def report(results):
    """Print ``{workload: {rival: seconds}}`` as a Markdown table, worst ratio first."""
    peers = list(dict.fromkeys(n for times in results.values() for n in times if n != OURS))
    columns = [None, *peers]

    def line(*cells):
        print("| " + " | ".join(cells) + " |")

    def cell(ratio):
        return "" if ratio is None else f"{ratio:.2f}"

    line("Workload", "Ours, µs", "× fastest peer", *(f"× {peer}" for peer in peers))
    line(*["---"] * (len(columns) + 2))
    for name, times in sorted(results.items(), key=lambda row: lead(row[1]) or math.inf):
        line(name, f"{times[OURS] * 1e6:,.1f}", *(cell(lead(times, peer)) for peer in columns))
    ratios = [[r for times in results.values() if (r := lead(times, peer))] for peer in columns]
    line("Geometric mean", "", *(cell(geometric_mean(r) if r else None) for r in ratios))
