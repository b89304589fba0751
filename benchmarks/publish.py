"""Write the tables and the chart of docs/performance.md from benchmarks/results.csv."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import report
from matplotlib.figure import Figure

HERE = Path(__file__).parent
PAGE, CHART = (HERE.parent / "docs" / f"performance.{kind}" for kind in ("md", "svg"))
#: The page lists this many of the workloads that miss a target. The results hold them all.
LISTED = 12


def span(values):
    low, high = (report.cell(end(values)) for end in (min, max))
    return low if low == high else f"{low} to {high}"


def misses(lines, field, title):
    """Return the workloads that miss a field's target, worst first."""
    groups = list(report.grouped(report.missing(lines, field), "suite", "name").items())

    def where(group):
        places = [f"{each.input} ({each.interface})".removesuffix(" (eager)") for each in group]
        return "; ".join(places[:2]) + (f"; {len(places) - 2} more" if places[2:] else "")

    rows = [[name, where(g), span([getattr(e, field) for e in g])] for (_, name), g in groups]
    if rest := [getattr(each, field) for _, group in groups[LISTED:] for each in group]:
        rows[LISTED:] = [
            [f"{len(groups) - LISTED} more workloads", f"{len(rest)} rows", span(rest)]
        ]
    return report.table(["Workload", "Where", title], rows)


def tables(lines):
    timed = [each for each in lines if each.microseconds]
    pipelines = sorted(each for each in timed if each.modality == "pipelines")
    return {
        "modalities": report.summary(timed, "modality"),
        "pipelines": report.table(
            ["Pipeline", "Files", "µs per image", "× fastest peer", "× MindSpore", "AVX2 time"],
            [
                [e.name, e.input, e.microseconds, e.lead, e.over_mindspore, e.avx2]
                for e in pipelines
            ],
        ),
        "figures": report.table(
            ["Measure", "Input", "Figure"],
            [[each.name, each.input, each.figure] for each in sorted(lines) if each.figure],
        ),
        "behind": misses(timed, "lead", "× fastest peer"),
        "copies": misses(timed, "copy", "Copies"),
        "avx2": misses(timed, "avx2", "AVX2 time"),
    }


def draw(lines):
    """Draw each interface's spread of leads, on a logarithmic axis."""
    led = sorted((each for each in lines if each.lead), key=lambda e: (e.modality, e.interface))
    groups = report.grouped(led, "modality", "interface")
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure = Figure((7.5, 1 + 0.24 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for y, group in enumerate(groups.values()):
        least, low, high, most = np.percentile([each.lead for each in group], [0, 25, 75, 100])
        axes.plot([least, most], [y, y], color="#8c959f", linewidth=1)
        axes.plot([low, high], [y, y], color="#9ecae1", linewidth=8, solid_capstyle="butt")
        axes.plot(mean := report.mean(group, "lead"), y, "o", color="#08519c", markersize=5)
        axes.text(1.01, y, f"{mean:.1f}", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color="#cf222e", linewidth=1)
    axes.axvline(2, color="#8c959f", linewidth=1, linestyle=":")
    axes.set_xscale("log")
    axes.set_xticks(ticks := [0.2, 0.5, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    axes.set(xlim=(0.15, 150), ylim=(len(groups) - 0.3, -0.7))
    axes.set_yticks(range(len(groups)), [f"{', '.join(k)} ({len(g)})" for k, g in groups.items()])
    axes.set_xlabel(
        "Times as fast as the fastest peer. Line: all rows. Bar: their middle half. "
        "Dot: geometric mean."
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main():
    lines = report.load(HERE / "results.csv")
    found = tables(lines)
    marked = re.compile(r"(<!-- table: (\w+) -->\n\n)(?:\|.*\n)*")
    page = marked.sub(lambda m: f"{m[1]}{found[m[2]]}\n", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
    draw(lines)


if __name__ == "__main__":
    main()
