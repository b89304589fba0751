"""Time every op, source and stage beside its peers, and print the ratios, worst first.

    python benchmarks/run.py [--photos FOLDER] [--suites vision audio] [--match PATTERN] [--avx2]

Each suite runs in a process of its own. The exit status is 1 if any outputs disagree.
"""

import argparse
import contextlib
import dataclasses
import importlib
import json
import os
import re
import subprocess
import sys

import harness
import report
from suites import SUITES

QUIET = {"NO_ALBUMENTATIONS_UPDATE": "1", "GLOG_v": "4", "PYTHONWARNINGS": "ignore"}
ALONE = {"SPOREFORM_BENCHMARK_ALONE": "1"}
#: These reach the kernels that direct calls do, so the AVX2 pass leaves them out.
INDIRECT = {"Compose", "Pipeline", "legacy", "map", "batch"}


def time_suite(suite, photos, pattern, pipe):
    """Measure one chosen row for each line of input, and answer with a line of JSON."""
    skipped = () if harness.with_peers() or suite == "pipelines" else INDIRECT
    with open(int(pipe), "w", encoding="utf-8") as answers:
        for row in importlib.import_module(f"suites.{suite}").rows(photos or None):
            if row.interface in skipped or not re.search(pattern, label := " | ".join(row[:3])):
                continue
            sys.stdin.readline()
            try:
                result = row.measure()
            except Exception as error:
                raise RuntimeError(f"{label} failed") from error
            found = result and dataclasses.asdict(result)
            print(json.dumps([row[:3], found]), file=answers, flush=True)


def in_child(suite, options, **variables):
    """Yield each row's name, input and interface, and its result, measured when it is asked for."""
    one_core = SUITES[suite][1]
    reading, writing = os.pipe()
    child = subprocess.Popen(
        [sys.executable, __file__, "--child", suite, options.photos, options.match, str(writing)],
        bufsize=0,
        stdin=subprocess.PIPE,
        pass_fds=[writing],
        env={**os.environ, **QUIET, **(harness.ONE_THREAD if one_core else {}), **variables},
        preexec_fn=harness.pin if one_core else None,
    )
    os.close(writing)
    with child, open(reading, encoding="utf-8") as answers, contextlib.suppress(BrokenPipeError):
        while child.stdin.write(b"\n") and (answer := answers.readline()):
            key, found = json.loads(answer)
            yield tuple(key), found and harness.Result(**found)
    if child.returncode:
        sys.exit(f"The suite {suite} failed.")


def avx2_costs(suite, options):
    """Return the AVX2 variant's times over the default one's. The two take turns, row by row."""
    wide = in_child(suite, options, **ALONE)
    narrow = in_child(suite, options, **ALONE, SPOREFORM_ISA="v3")
    return {
        key: slow.seconds[harness.OURS] / fast.seconds[harness.OURS]
        for (key, fast), (_, slow) in zip(wide, narrow, strict=True)
        if fast and slow and fast.seconds
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", default="", help="one folder of JPEG files per class")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--match", default="", help="searched for in 'name | input | interface'")
    parser.add_argument("--avx2", action="store_true", help="also time our AVX2 variant")
    parser.add_argument("--worst", type=int, help="print only this many rows")
    parser.add_argument("--save", help="merge the rows into this CSV file")
    options = parser.parse_args()
    lines = []
    for suite in options.suites:
        results = {key: result for key, result in in_child(suite, options) if result}
        costs = avx2_costs(suite, options) if options.avx2 else {}
        found = [report.line(suite, key, each, costs.get(key)) for key, each in results.items()]
        if options.save:
            report.save(found, options.save)
        lines += found
    report.show(lines, options.worst)
    return any(line.disputes for line in lines)


if __name__ == "__main__":
    time_suite(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else sys.exit(main())
