"""Write the tables and the chart of docs/performance.md from benchmarks/results.csv."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import report
from matplotlib.figure import Figure

HERE = Path(__file__).parent
PAGE, CHART = (HERE.parent / "docs" / f"performance.{kind}" for kind in ("md", "svg"))
#: The page lists this many of each modality's workloads that miss a target.
LISTED = 5
#: The rows that the page shows one by one, as patterns for "name | input".
CHOSEN = [
    r"JPEG window, .* \| photos",
    r"[cp]y?_transforms, training \| photos",
    r"(Log-mel in two calls|Resample 44100 to 16000|LowpassBiquad) \| 10 s .*",
    r"BertTokenizer and Lookup \| 300 paragraphs",
    r"JiebaTokenizer \| corpus .*",
    r"A text file to batches of BERT ids .*",
    r"GloVe.from_file \| 400,000 .*",
    r".* \| first row of a million files",
    r"(MindDataset|TFRecordDataset).* \| 110 KB photos",
    r"cache, then .*",
    r"to_ray.*",
]


def span(values):
    low, high = (report.cell(end(values)) for end in (min, max))
    return low if low == high else f"{low} to {high}"


def misses(lines, field, title):
    """Return each modality's workloads that miss a field's target, worst first."""

    def where(group):
        places = [f"{each.input} ({each.interface})".removesuffix(" (eager)") for each in group]
        return places[0] + (f", and {len(places) - 1} more" if places[1:] else "")

    rows = []
    for (modality,), missed in report.grouped(report.missing(lines, field), "modality").items():
        groups = list(report.grouped(missed, "name").items())
        shown = [(name, where(group), group) for (name,), group in groups[:LISTED]]
        if rest := [each for _, group in groups[LISTED:] for each in group]:
            shown.append(("The others", f"{len(rest)} more", rest))
        for name, place, group in shown:
            rows.append([modality, name, place, span([getattr(each, field) for each in group])])
    return report.table(["Modality", "Workload", "Where", title], rows)


def tables(lines):
    timed = [each for each in lines if each.microseconds]
    pipelines = sorted(each for each in timed if each.suite == "pipelines")
    return {
        "modalities": report.summary(sorted(timed, key=lambda each: each.modality), "modality"),
        "pipelines": report.table(
            ["Pipeline", "Files", "µs per image", "× fastest peer", "× MindSpore", "AVX2 time"],
            [
                [e.name, e.input, e.microseconds, e.lead, e.over_mindspore, e.avx2]
                for e in pipelines
            ],
        ),
        "chosen": report.table(
            ["Workload", "Input", "× fastest peer", "That peer"],
            [
                [each.name, each.input, each.lead, each.fastest_peer]
                for pattern in CHOSEN
                for each in sorted(timed)
                if re.fullmatch(pattern, f"{each.name} | {each.input}")
            ],
        ),
        "figures": report.table(
            ["Measure", "Input", "Through", "Figure"],
            [
                [each.name, each.input, each.interface, each.figure]
                for each in sorted(lines)
                if each.figure and not each.name.startswith("JPEG whole")
            ],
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
    axes.set_xticks(ticks := [0.01, 0.1, 0.5, 1, 2, 5, 10, 100, 1000], map(str, ticks))
    axes.set(ylim=(len(groups) - 0.3, -0.7))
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
