"""Several backends side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from acl_validate.core import strict_json
from acl_validate.core.result import FORMAT
from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.load import read_results
from acl_validate.reporting.markdown import escape, pipe_table
from acl_validate.reporting.overview import shortfalls
from acl_validate.reporting.records import csv_lines
from acl_validate.reporting.shards import backend_text
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.table import grid
from acl_validate.reporting.text import one_line
from acl_validate.reporting.verdict import Strictness

FORMATS = ("table", "markdown", "csv", "json")


def columns(folders: Sequence[Path], strictness: Strictness) -> dict[str, Summary]:
    """A summary for each run, by title. The shards of one run share a column."""
    runs: dict[object, list[Path]] = {}
    seen: Counter[object] = Counter()
    for folder in folders:
        header = read_results(folder)[0]
        index, total = header.shard or (1, 1)
        run = (backend_text(header), header.seed, header.plan, header.code, total)
        seen[run, index] += 1
        runs.setdefault((run, seen[run, index]), []).append(folder)
    summaries = [Summary.of(paths, strictness=strictness) for paths in runs.values()]
    plain = Counter(summary.title for summary in summaries)
    titles = [summary.title + _own_settings(summary, summaries) * (plain[summary.title] > 1) for summary in summaries]
    return {
        title if titles.count(title) == 1 else f"{title} ({summary.parts[0].folder})": summary
        for title, summary in zip(titles, summaries)
    }


def _own_settings(summary: Summary, summaries: Sequence[Summary]) -> str:
    """Those in which it differs from some other run of its backend."""
    others = [other.header.backend.get("settings", {}) for other in summaries if other.title == summary.title]
    settings = summary.header.backend.get("settings", {}).items()
    own = [f"{name}: {value}" for name, value in settings if any(other.get(name) != value for other in others)]
    return f" ({', '.join(own)})" if own else ""


def generate(runs: dict[str, Summary], form: str) -> Iterator[str]:
    tallies = [summary.tally(2) for summary in runs.values()]
    if form == "json":
        backends = [
            {
                "name": title,
                "exit_code": summary.exit_code(),
                "problems": summary.problems,
                "not_validated": [kernel._asdict() for kernel in summary.not_validated],
                "gaps": [asdict(gap) for gap in summary.gaps],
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
    rows.append(["verdict", "", *(summary.verdict() for summary in runs.values())])
    problems = [f"{title}: {problem}" for title, summary in runs.items() for problem in summary.objections()]
    notes = [
        f"{title}: {heading.lower()}: {item}"
        for title, summary in runs.items()
        for heading, items in shortfalls(summary).items()
        for item in items
    ]
    if form == "csv":
        yield from csv_lines([headers, *rows, *(["note", note, *[""] * len(runs)] for note in notes)])
    elif form == "markdown":
        yield pipe_table(headers, rows, len(headers)) + "\n"
        yield from (f"\n**Problem:** {escape(problem)}\n" for problem in problems)
        yield from (f"\n**Note:** {escape(note)}\n" for note in notes)
    else:
        names, *cells = (list(map(one_line, row)) for row in (headers, *rows))
        yield grid(names, cells, labels=len(headers)) + "\n"
        yield from (f"PROBLEM  {one_line(problem)}\n" for problem in problems)
        yield from (f"NOTE  {one_line(note)}\n" for note in notes)


def _text(cell: Cell) -> str:
    return counts_text(cell.counts) or "not run"
