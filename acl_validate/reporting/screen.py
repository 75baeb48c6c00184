"""The end of a run in one screen, apart from its failures. `table` has the long form."""

import math
import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from acl_validate.reporting.failure import describe_group
from acl_validate.reporting.overview import KNOWN, LEFT_OUT, opening, remarks, shortfalls
from acl_validate.reporting.shortcuts import TOO_WIDE
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.table import closing, grid, listed, tally_rows
from acl_validate.reporting.text import command_line, counted, one_line

_HEIGHT = 22  # lines; the command adds two, which say where the results are
_WIDTH, _NARROWEST = 100, 80
_MOST_ROWS = 8  # of the table by operator, dtype and layout
_GAP = " " * 4


def render(summary: Summary) -> str:
    width = max(shutil.get_terminal_size().columns, _NARROWEST) if sys.stdout.isatty() else _WIDTH
    head, end = "\n".join(opening(summary)), closing(summary)
    table = [_table(summary, width)] if summary.cells else []
    room = _HEIGHT - sum(_height(block) + 1 for block in (head, *table)) - _height(end)
    notes = "\n".join([*_notes(summary, room, width), end])
    return "\n\n".join([head, *map(describe_group, summary.groups), *table, notes])


def whereabouts(folder: str) -> str:
    report = command_line(["acl-validate", "report", folder])
    return one_line(f"in full: {report} [--output report.html]") + "\n" + one_line(f"results: {folder}")


def _height(text: str) -> int:
    return text.count("\n") + 1


def _table(summary: Summary, width: int) -> str:
    if len(summary.cells) > _MOST_ROWS:
        return _families(summary, width)
    cells = summary.tally(3)
    headers, rows = tally_rows(summary, cells)
    if any(families := [one_line(summary.header.families.get(op, "")) for op, *_ in cells]):
        headers, rows = [*headers, "family"], [[*row, family] for row, family in zip(rows, [*families, ""])]
    return grid(headers, rows, labels=3)


def _families(summary: Summary, width: int) -> str:
    """In as many columns as fit side by side."""
    families: dict[str, Cell] = {}
    for (op,), cell in summary.tally(1).items():
        families.setdefault(summary.family_of(op), Cell()).merge(cell)
    columns = [name for name, count in _figures(summary.total).items() if count or name == "pass"]
    rows = [
        [one_line(name), *(f"{count:,}" if (count := _figures(cell)[column]) else "." for column in columns)]
        for name, cell in sorted(families.items())
    ]
    title, rule, *lines = _tight(["family", *columns], rows)
    across = max((width + len(_GAP)) // (len(rule) + len(_GAP)), 1)
    down = max(math.ceil(len(lines) / across), min(len(lines), _MOST_ROWS))
    parts = [[title, rule, *lines[start : start + down]] for start in range(0, len(lines), down)]
    return "\n".join(
        _GAP.join(part.ljust(len(rule)) for part in row).rstrip() for row in zip_longest(*parts, fillvalue="")
    )


def _tight(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table whose columns are no wider than their text."""
    widths = [max(map(len, column)) for column in zip(headers, *rows)]
    lines = [headers, ["-" * width for width in widths], *rows]
    return ["  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]) for name, *figures in lines]


def _figures(cell: Cell) -> dict[str, int]:
    return {"pass": cell.counts["pass"], "fail": cell.failed + cell.counts["internal"], "known": cell.counts["known"]}


def _notes(summary: Summary, room: int, width: int) -> list[str]:
    """Each section in short, or in full while there is room. What was not validated has the first claim."""
    missing, others = shortfalls(summary), remarks(summary)
    others.pop(KNOWN, None)
    others.pop(LEFT_OUT, None)  # the last line counts those
    blocks = {title: _in_short(title, items, width, lines=2) for title, items in missing.items()}
    blocks |= {title: _in_short(title, items, width, lines=1) for title, items in others.items()}
    counts = list(_counts(summary))
    room -= len(counts) + sum(map(_height, blocks.values()))
    for title, items in (missing | others).items():
        (full,) = listed({title: items})
        if (more := _height(full) - _height(blocks[title])) <= room:
            blocks[title], room = full, room - more
    return [*blocks.values(), *counts]


def _in_short(title: str, items: Sequence[str], width: int, lines: int) -> str:
    """An item's subject is what comes before its first colon."""
    subjects: Mapping[str, None] = dict.fromkeys(item.partition(": ")[0].strip() for item in items)
    warned = sum(item.endswith(TOO_WIDE) for item in items)
    warning = f", {warned:,} {TOO_WIDE}" if warned else ""
    text = f"{title} ({len(items):,}{warning}): {'; '.join(subjects)}"
    return textwrap.fill(
        text, width, subsequent_indent="  ", max_lines=lines, placeholder=" ...", break_on_hyphens=False
    )


def _counts(summary: Summary) -> Iterator[str]:
    if summary.known:
        cases, entries = counted(summary.counts["known"], "case"), counted(len(summary.known), "entry", "entries")
        yield f"{KNOWN}: {cases}, under {entries}"
    if summary.header.stock and not summary.header.filtered and (lacking := summary.lacking):
        yield f"The backend has no kernel for {len(lacking):,} of {counted(len(summary.header.catalog), 'operator')}"
