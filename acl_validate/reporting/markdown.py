"""A report that fits a GitHub job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from acl_validate.reporting.failure import describe_group
from acl_validate.reporting.overview import circumstances, remarks, run_text, shortfalls, totals
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.table import grid, tally_rows
from acl_validate.reporting.text import counted, one_line

# GitHub drops a summary of more than 1 MiB. These are bytes for each section, and add up to less.
_FAILURE_BYTES, _TABLE_BYTES, _LIST_BYTES = 400_000, 200_000, 45_000
_LONGEST_TEXT, _LONGEST_BLOCK = 2_000, 20_000

_MARKUP = re.compile(r"[\\`*\[\]|~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+]|(?<=\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: str) -> str:
    """One line that renders as it reads."""
    return _MARKUP.sub(r"\\\g<0>", _cut(one_line(text), _LONGEST_TEXT)).translate(_ENTITIES)


def pipe_table(headers: Sequence[str], rows: Iterable[Sequence[str]], labels: int) -> str:
    return grid(list(map(escape, headers)), [list(map(escape, row)) for row in rows], labels=labels, style="pipe")


def render(summary: Summary) -> str:
    blocks = [
        f"## {summary.verdict()}: {escape(summary.title)}",
        *(escape(str(share)) for share in summary.models),
        escape(totals(summary)),
        f"Run with {escape(run_text(summary))}",
        *map(escape, circumstances(summary)),
    ]
    if objections := summary.objections():
        blocks += ["### Problems", _bullets(objections)]
    if summary.groups:
        failures = (_fenced(describe_group(group)) for group in summary.groups)
        blocks += ["### Failures", *_within(_FAILURE_BYTES, failures, len(summary.groups))]
    for title, items in shortfalls(summary).items():
        blocks += [f"### {title}", _bullets(items)]
    if summary.cells:
        blocks += ["### Operators", _table(summary, 1)]
        blocks += ["<details><summary>By dtype and layout</summary>", _table(summary, 3), "</details>"]
    for title, items in remarks(summary).items():
        blocks += [f"### {title}", _bullets(items)]
    return "\n\n".join(blocks)


def _table(summary: Summary, width: int) -> str:
    lines = pipe_table(*tally_rows(summary, summary.tally(width)), labels=width).split("\n")
    return "\n".join(_within(_TABLE_BYTES // (4 - width), lines, len(lines)))


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(_within(_LIST_BYTES, (f"- {escape(item)}" for item in items), len(items)))


def _fenced(text: str) -> str:
    body, _, command = text.rpartition("\n")
    text = f"{_cut(body, _LONGEST_BLOCK)}\n{command}"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def _within(budget: int, blocks: Iterable[str], count: int) -> Iterator[str]:
    for shown, block in enumerate(blocks):
        budget -= len(block.encode()) + 2
        if budget < 0:
            yield f"\n{counted(count - shown, 'more is', 'more are')} left out here; the HTML report has them all."
            return
        yield block
