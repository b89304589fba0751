"""Turn results into ratios, and print or store them."""

import csv
import math
import os
import statistics
from typing import NamedTuple

from harness import MINDSPORE, OURS
from suites import SUITES

#: The least lead, and the most time against a copy and against AVX-512, that meet the targets.
TARGETS = {"lead": 0.95, "copy": 1.5, "avx2": 1.25}


class Line(NamedTuple):
    """One row of the table. Leads are a peer's time over ours; `copy` and `avx2` are costs."""

    suite: str
    name: str
    input: str
    interface: str
    microseconds: float | None
    lead: float | None
    fastest_peer: str
    over_mindspore: float | None
    copy: float | None
    avx2: float | None
    agreement: str
    disputes: str
    figure: str

    @property
    def modality(self):
        return SUITES[self.suite][0]


NUMBERS = [name for name, kind in Line.__annotations__.items() if kind is not str]


def _ratio(above, below):
    return float(f"{above / below:.3g}") if above and below else None


def line(suite, key, result, avx2):
    """Make a line of a `Result`, and of the AVX2 variant's relative time if it was measured."""
    peers = dict(result.seconds)
    ours, fastest = peers.pop(OURS, None), min(peers, key=peers.get, default="")
    return Line(
        suite,
        *key,
        _ratio(ours, 1e-6),
        _ratio(peers.get(fastest), ours),
        fastest,
        _ratio(peers.get(MINDSPORE), ours),
        _ratio(result.copies, 1),
        _ratio(avx2, 1),
        " ".join(f"{name}:{grade}" for name, grade in result.grades.items()),
        " ".join(result.disputes),
        result.figure,
    )


def mean(lines, field, kind=statistics.geometric_mean):
    """Return the average of a field, over the lines that have it."""
    values = [value for each in lines if (value := getattr(each, field))]
    return kind(values) if values else None


def cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.{1 if value >= 3 else 2}f}"
    return "" if value is None else str(value)


def table(header, rows):
    rows = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def by_lead(lines):
    return sorted(lines, key=lambda each: each.lead or math.inf)


def badness(line, field):
    """Return how far the line is within the field's target: below 0 if it misses."""
    return (getattr(line, field) - TARGETS[field]) * (1 if field == "lead" else -1)


def missing(lines, field):
    """Return the lines that miss a field's target, worst first."""
    missed = [each for each in lines if getattr(each, field) and badness(each, field) < 0]
    return sorted(missed, key=lambda each: badness(each, field))


def grouped(lines, *fields):
    groups = {}
    for each in lines:
        groups.setdefault(tuple(getattr(each, field) for field in fields), []).append(each)
    return groups


def summary(lines, *fields):
    """Return the means and the counts of misses, for each value of the fields."""

    def misses(group, field):
        count = sum(getattr(each, field) is not None for each in group)
        return f"{len(missing(group, field))} of {count}" if count else None

    header = [*map(str.capitalize, fields), "× fastest peer", "Median lead", "× MindSpore"]
    return table(
        [*header, "Behind a peer", "Over 1.5 copies", "AVX2 time", "AVX2 over 1.25"],
        [
            [
                *key,
                mean(group, "lead"),
                mean(group, "lead", statistics.median),
                mean(group, "over_mindspore"),
                misses(group, "lead"),
                misses(group, "copy"),
                mean(group, "avx2"),
                misses(group, "avx2"),
            ]
            for key, group in grouped(lines, *fields).items()
        ],
    )


def show(lines, worst=None):
    """Print the lines, worst first. With `worst`, print that many of each kind of miss."""

    def show_lines(chosen):
        header = ["Workload", "Input", "Interface", "µs", "× fastest", "Fastest peer"]
        header += ["× MindSpore", "Copies", "AVX2 time", "Outputs", "Disputes", "Figure"]
        if chosen:
            print(table(header, [each[1:] for each in chosen]), end="\n\n")

    show_lines(by_lead(lines)[:worst])
    if worst:
        show_lines(missing(lines, "copy")[:worst])
        show_lines(missing(lines, "avx2")[:worst])
        show_lines([each for each in lines if each.disputes][:worst])
    print(summary(lines, "modality", "interface"), summary(lines, "modality"), sep="\n\n")


def load(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [
            Line(**row | {name: float(row[name]) if row[name] else None for name in NUMBERS})
            for row in csv.DictReader(file)
        ]


def save(lines, path):
    """Write the lines, and keep the file's other ones."""
    merged = {each[:4]: each for each in [*(load(path) if os.path.exists(path) else ()), *lines]}
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Line._fields, *by_lead(merged.values())])
