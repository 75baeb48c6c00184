"""Several backends side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from acl_validate.core import strict_json
from acl_validate.core.result import FORMAT
from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.load import read_results
from acl_validate.reporting.markdown import escape, pipe_table
from acl_validate.reporting.records import csv_lines
from acl_validate.reporting.shards import backend_title
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.table import grid
from acl_validate.reporting.text import one_line

FORMATS = ("table", "markdown", "csv", "json")


def columns(folders: Sequence[Path]) -> dict[str, Summary]:
    """A summary for each run, by title. The shards of one run share a column."""
    runs: dict[object, list[Path]] = {}
    seen: Counter[object] = Counter()
    for folder in folders:
        header = read_results(folder)[0]
        index, total = header.shard or (1, 1)
        run = (backend_title(header), str(header.backend.get("target")), header.seed, header.plan, total)
        seen[run, index] += 1
        runs.setdefault((run, seen[run, index]), []).append(folder)
    summaries = [Summary.of(paths) for paths in runs.values()]
    titles = Counter(summary.title for summary in summaries)
    return {s.title if titles[s.title] == 1 else f"{s.title} ({s.parts[0].folder})": s for s in summaries}


def generate(runs: dict[str, Summary], form: str, strict_known: bool) -> Iterator[str]:
    tallies = [summary.tally(2) for summary in runs.values()]
    if form == "json":
        backends = [
            {
                "name": title,
                "exit_code": summary.exit_code(strict_known),
                "problems": summary.problems,
                "cells": [{"op": op, "dtype": dtype, **vars(cell)} for (op, dtype), cell in tally.items()],
            }
            for (title, summary), tally in zip(runs.items(), tallies)
        ]
        yield strict_json.dumps({"format": FORMAT, "backends": backends}) + "\n"
        return
    headers = ["operator", "dtype", *runs]
    keys = sorted({key for tally in tallies for key in tally})
    rows = [[*key, *(_text(tally.get(key, Cell())) for tally in tallies)] for key in keys]
    rows.append(["total", "", *(_text(summary.total) for summary in runs.values())])
    rows.append(["verdict", "", *(summary.verdict(strict_known) for summary in runs.values())])
    problems = [f"{title}: {problem}" for title, summary in runs.items() for problem in summary.problems]
    if form == "csv":
        yield from csv_lines([headers, *rows])
    elif form == "markdown":
        yield pipe_table(headers, rows, len(headers)) + "\n"
        yield from (f"\n**Problem:** {escape(problem)}\n" for problem in problems)
    else:
        names, *cells = (list(map(one_line, row)) for row in (headers, *rows))
        yield grid(names, cells, labels=len(headers)) + "\n"
        yield from (f"PROBLEM  {one_line(problem)}\n" for problem in problems)


def _text(cell: Cell) -> str:
    return counts_text(cell.counts) or "not run"
