"""Results as lines on a terminal, and as the tables of docs/benchmarks.md."""

# ruff: noqa: RUF001 (the multiplication sign is meant)
import re
from typing import NamedTuple

from support import ROOT

from . import headlines

PAGE = ROOT / "docs" / "benchmarks.md"
HEADINGS = ("Measure", "Ours", "Against", "Theirs", "Ratio", "Target", "Met")
_ALIGNMENT = ("---", "--:", "---", "--:", "--:", "--:", "---")
_MORE_IS_BETTER = ("/s", "streams")


class Row(NamedTuple):
    """One measure. Its unit is `s`, `B`, `%`, `/s` or `streams`."""

    label: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    """The least ratio."""
    was_cut_off: bool = False
    bound: float | None = None
    """A target for `ours` itself."""

    @property
    def ratio(self):
        """Above 1, ours is faster or smaller."""
        return self._against(self.theirs)

    @property
    def has_target(self):
        return bool(self.target or self.bound)

    @property
    def is_met(self):
        return self.ratio >= self.target if self.target else self._against(self.bound) >= 1

    def _against(self, other):
        return self.ours / other if self.unit in _MORE_IS_BETTER else other / self.ours


def line(row):
    return "  {:46} {:>13}  {:24} {:>11} {:>8} {:>8} {}".format(*_cells(row)).rstrip()


def write(section, rows):
    """Replaces one section's table in the page, and makes the summary and chart from its tables."""
    page = _with_table(PAGE.read_text(), section, [HEADINGS, _ALIGNMENT, *map(_cells, rows)])
    tables = {
        name: [row[2:-2].split(" | ") for row in text.splitlines()[2:]]
        for name, text in re.findall(r"<!-- (\w+) -->\n((?:\|.*\n)*)", page)
    }
    PAGE.write_text(_with_table(page, "summary", headlines.summary(tables)))
    PAGE.with_suffix(".svg").write_text(headlines.chart(tables))


def _with_table(page, name, rows):
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    return re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", lambda found: found[1] + text, page)


def _cells(row):
    theirs = ratio = target = verdict = ""
    if row.theirs is not None:
        over = "> " if row.was_cut_off else ""
        theirs, ratio = over + _quantity(row.theirs, row.unit), f"{over}{_number(row.ratio)}×"
    if row.has_target:
        target = f"{row.target:g}×" if row.target else _quantity(row.bound, row.unit)
        verdict = "yes" if row.is_met else "unknown" if row.was_cut_off else "no"
    return row.label, _quantity(row.ours, row.unit), row.peer, theirs, ratio, target, verdict


def _quantity(value, unit):
    if unit in ("/s", "%"):
        return _number(value) + unit
    if unit == "streams":
        return f"{value:,.0f}"
    if unit == "B":
        return f"{_number(value / 1e6)} MB" if value >= 1e6 else f"{_number(value / 1e3)} KB"
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{_number(value * scale)} {name}"


def _number(value):
    """Three significant digits, or two below 1."""
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"
