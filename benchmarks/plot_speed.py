"""Draws F1 against speed from the tables in docs/speed.md, into docs/images/speed.png.

python benchmarks/plot_speed.py
"""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

DOCS = Path(__file__).resolve().parent.parent / "docs"
COLUMNS = ["System", "F1", "Words a second"]
PEERS = ("transformers", "spaCy", "SpanMarker")
BLUE, GREY = "#0b62a4", "#666666"


class Point(NamedTuple):
    name: str
    f1: float
    speed: float


def tables(page: str) -> list[list[Point]]:
    """Those whose first columns are `COLUMNS`. A row with no F1 is left out."""
    found = []
    for is_table, lines in groupby(page.splitlines(), lambda line: line.startswith("|")):
        rows = [[cell.strip(" *") for cell in line.split("|")[1:4]] for line in lines]
        if is_table and rows[0] == COLUMNS:
            scored = [row for row in rows[2:] if row[1]]
            found.append([Point(n, float(f1), float(s.replace(",", ""))) for n, f1, s in scored])
    return found


def main() -> None:
    [timed] = tables((DOCS / "speed.md").read_text(encoding="utf-8"))
    groups = [
        ("span_ner, exported in int8", BLUE, [p for p in timed if is_our_int8(p)]),
        ("Peers", GREY, [p for p in timed if p.name.startswith(PEERS)]),
    ]
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    for title, colour, points in groups:
        _, f1, speed = zip(*points, strict=True)
        axes.scatter(speed, f1, s=55, color=colour, label=title, zorder=2)
        for index, point in enumerate(points):
            name = point.name.removeprefix("transformers ").removesuffix(", exported in int8")
            shift = 8 if index % 2 else -15  # neighbours take different sides
            place = {"xytext": (0, shift), "textcoords": "offset points", "ha": "center"}
            axes.annotate(name, (point.speed, point.f1), color=colour, fontsize=9, **place)
    axes.set(
        xscale="log", xlabel="Words a second, on two cores", ylabel="F1 on CoNLL-2003's test text"
    )
    axes.set_xticks([300, 1_000, 3_000, 10_000, 30_000])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlim(300, 60_000)
    axes.margins(y=0.12)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", fontsize=9)
    figure.savefig(DOCS / "images/speed.png", dpi=110)


def is_our_int8(point: Point) -> bool:
    return point.name.endswith("exported in int8")


if __name__ == "__main__":
    main()
