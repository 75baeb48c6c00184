"""The closing table, and the failures under it."""

import textwrap
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from acl_validate.core.result import STATUSES
from acl_validate.reporting.failure import describe_group
from acl_validate.reporting.overview import remarks, run_text, totals
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.text import one_line


def render(summary: Summary, strict_known: bool = False) -> str:
    blocks = [one_line(f"{summary.title}: {run_text(summary)}")]
    if summary.cells:
        blocks.append(grid(*tally_rows(summary, summary.tally(3)), labels=3))
    for title, items in remarks(summary).items():
        wrapped = (textwrap.fill(item, 120, initial_indent="  ", subsequent_indent="      ") for item in items)
        blocks.append("\n".join([f"{title}:", *wrapped]))
    blocks += map(describe_group, summary.groups)
    return "\n\n".join([*blocks, closing(summary, strict_known)])


def closing(summary: Summary, strict_known: bool) -> str:
    problems = (f"PROBLEM  {one_line(problem)}" for problem in summary.problems)
    return "\n".join([*problems, f"{summary.verdict(strict_known)}  {totals(summary)}"])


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
