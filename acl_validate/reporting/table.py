"""A run in full: its failures, the table of every operator, dtype and layout, and each remark."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from tabulate import tabulate

from acl_validate.core.result import STATUSES
from acl_validate.reporting.failure import describe_group
from acl_validate.reporting.overview import opening, remarks, shortfalls, totals
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.text import one_line

_MOST_OBJECTIONS = 40


def render(summary: Summary) -> str:
    blocks = ["\n".join(opening(summary)), *map(describe_group, summary.groups)]
    if summary.cells:
        blocks.append(grid(*tally_rows(summary, summary.tally(3)), labels=3))
    blocks += listed(remarks(summary))
    blocks += listed(shortfalls(summary))
    return "\n\n".join([*blocks, closing(summary)])


def listed(sections: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A block of text for each heading. Names and ids are never split, so that they can be searched for."""
    wrapper = textwrap.TextWrapper(
        120, initial_indent="  ", subsequent_indent="      ", break_long_words=False, break_on_hyphens=False
    )
    for title, items in sections.items():
        yield "\n".join([f"{title}:", *map(wrapper.fill, items)])


def closing(summary: Summary) -> str:
    objections = summary.objections()
    lines = [f"PROBLEM  {one_line(objection)}" for objection in objections[:_MOST_OBJECTIONS]]
    if len(objections) > _MOST_OBJECTIONS:
        lines.append(f"PROBLEM  and {len(objections) - _MOST_OBJECTIONS:,} more")
    return "\n".join([*lines, f"{summary.verdict()}  {totals(summary)}"])


def grid(headers: Sequence[str], rows: Sequence[Sequence[str]], *, labels: int, style: str = "simple") -> str:
    """The first `labels` columns are names and the rest are figures."""
    align = ["left"] * labels + ["right"] * (len(headers) - labels)
    return tabulate(rows, headers, tablefmt=style, disable_numparse=True, colalign=align if rows else None)


def tally_rows(summary: Summary, cells: Mapping[tuple[str, ...], Cell]) -> tuple[list[str], list[list[str]]]:
    """Headers and rows, the total last. Statuses that the run never met get no column."""
    width = len(next(iter(cells)))
    statuses = [status for status in STATUSES if summary.counts[status] or status in ("pass", "fail")]
    rows = [
        [
            *map(one_line, key),
            str(cell.counts.total()),
            *(str(cell.counts[status] or ".") for status in statuses),
            "" if cell.margin is None else f"{cell.margin:.2f}",
        ]
        for key, cell in (*cells.items(), (("total", "", "")[:width], summary.total))
    ]
    return [*("operator", "dtype", "layout")[:width], "cases", *statuses, "margin"], rows
