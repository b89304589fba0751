"""Time every op, source and stage beside its peers, and print the ratios, worst first.

    python benchmarks/run.py [--photos FOLDER] [--suites vision audio] [--match PATTERN] [--avx2]

Each suite runs in a process of its own. The exit status is 1 if any outputs disagree.
"""

import argparse
import dataclasses
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile

import harness
import report
from suites import SUITES

QUIET = {"NO_ALBUMENTATIONS_UPDATE": "1", "GLOG_v": "4", "PYTHONWARNINGS": "ignore"}
AVX2 = {"SPOREFORM_ISA": "v3", "SPOREFORM_BENCHMARK_ALONE": "1"}


def time_suite(suite, photos, pattern, path):
    """Write each chosen row's result to `path`, as a line of JSON."""
    with open(path, "w", encoding="utf-8") as file:
        for row in importlib.import_module(f"suites.{suite}").rows(photos or None):
            if not re.search(pattern, label := " | ".join(row[:3])):
                continue
            try:
                result = row.measure()
            except Exception as error:
                raise RuntimeError(f"{label} failed") from error
            if result:
                print(json.dumps([*row[:3], dataclasses.asdict(result)]), file=file, flush=True)


def in_child(suite, options, **variables):
    """Return a suite's results by name, input and interface, and whether it ran to its end."""
    one_core = SUITES[suite][1]
    environment = {**os.environ, **QUIET, **(harness.ONE_THREAD if one_core else {}), **variables}
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as file:
        command = [sys.executable, __file__, "--child", suite, options.photos, options.match]
        done = subprocess.run(
            [*command, file.name], env=environment, preexec_fn=harness.pin if one_core else None
        )
        lines = map(json.loads, file)
        return {tuple(key): harness.Result(**found) for *key, found in lines}, not done.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", default="", help="one folder of JPEG files per class")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--match", default="", help="searched for in 'name | input | interface'")
    parser.add_argument("--avx2", action="store_true", help="also time our AVX2 variant")
    parser.add_argument("--worst", type=int, help="print only this many rows")
    parser.add_argument("--save", help="merge the rows into this CSV file")
    options = parser.parse_args()
    lines, complete = [], True
    for suite in options.suites:
        results, whole = in_child(suite, options)
        narrow, narrow_whole = in_child(suite, options, **AVX2) if options.avx2 else ({}, True)
        lines += [report.line(suite, key, each, narrow.get(key)) for key, each in results.items()]
        complete = complete and whole and narrow_whole
    report.show(lines, options.worst)
    if options.save:
        report.save(lines, options.save)
    return not complete or any(line.disputes for line in lines)


if __name__ == "__main__":
    time_suite(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else sys.exit(main())
