"""Results as lines on a terminal, and as the tables and the chart of docs/benchmarks.md."""

# ruff: noqa: RUF001 (the multiplication sign is meant)
import re
from typing import NamedTuple

from support import ROOT

from . import chart

PAGE = ROOT / "docs" / "benchmarks.md"
HEADINGS = ("Measure", "Ours", "Against", "Theirs", "Ratio", "Target", "Met")


class Row(NamedTuple):
    """One comparison. Its unit is `s`, `B` or `/s`."""

    label: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    was_cut_off: bool = False

    @property
    def ratio(self):
        """Above 1, ours is faster or smaller."""
        return self.ours / self.theirs if self.unit == "/s" else self.theirs / self.ours

    @property
    def is_met(self):
        return self.ratio >= self.target


def line(row):
    return "  {:46} {:>10}  {:24} {:>10} {:>8} {:>6} {}".format(*_cells(row)).rstrip()


def write(section, rows):
    """Replaces one section's table in the page, and draws the chart from the page's tables."""
    table = [HEADINGS, ("---", "--:", "---", "--:", "--:", "--:", "---"), *map(_cells, rows)]
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    page = re.sub(rf"(<!-- {section} -->\n)(\|.*\n)*", rf"\g<1>{text}", PAGE.read_text())
    PAGE.write_text(page)
    PAGE.with_suffix(".svg").write_text(chart.draw(page))


def _cells(row):
    ours = _quantity(row.ours, row.unit)
    if row.theirs is None:
        return row.label, ours, "", "", "", "", ""
    over = "> " if row.was_cut_off else ""
    theirs, ratio = over + _quantity(row.theirs, row.unit), f"{over}{_number(row.ratio)}×"
    verdict = "yes" if row.target and row.is_met else "unknown" if row.was_cut_off else "no"
    judged = (f"{row.target:g}×", verdict) if row.target else ("", "")
    return row.label, ours, row.peer, theirs, ratio, *judged


def _quantity(value, unit):
    if unit == "/s":
        return f"{_number(value)}/s"
    if unit == "B":
        return f"{_number(value / 1000)} KB"
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{_number(value * scale)} {name}"


def _number(value):
    """Three significant digits, or two below 1."""
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"
