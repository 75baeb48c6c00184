"""CSV and JSON: a record for each case, for spreadsheets and scripts."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from acl_validate.core import strict_json
from acl_validate.core.cells import guarded
from acl_validate.core.result import FORMAT, STATUSES
from acl_validate.reporting.failure import repro_command
from acl_validate.reporting.summary import KnownEntry, Summary
from acl_validate.reporting.text import printable

_COLUMNS = (
    *("id", "kernel_name", "op", "dtype", "layout", "data", "status", "margin", "message"),
    *("kind", "cause", "actual_status", "reason", "unchecked", "tolerance", "label"),
)


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(guarded(printable(cell)) if cell and isinstance(cell, str) else cell for cell in row)
        yield line.getvalue()


def generate_csv(summary: Summary) -> Iterator[str]:
    columns = (*_COLUMNS, "backend", "repro", "known_entries", "not_validated")
    yield from csv_lines([columns])
    yield from csv_lines([row.get(column) for column in columns] for row in _csv_rows(summary))


def _csv_rows(summary: Summary) -> Iterator[dict[str, object]]:
    """A row for each case. Each model before them, and each gap that has no case after them, has one without an id."""
    reach = {entry.source: f"{entry.source} {entry.reach}" for entry in (*summary.known, *summary.stale)}
    not_validated = {
        (kernel.op, kernel.kernel_name, dtype): f"not validated: {kernel.reason}"
        for kernel in summary.not_validated
        for dtype in kernel.dtypes
    }
    for share in summary.models:
        yield {"status": "model", "message": str(share), "backend": summary.header.backend["name"]}
    for header, result in summary.results():
        positions = [at for at in result.known or result.covered or () if 0 <= at < len(header.known)]
        sources = [KnownEntry(header.known[position]).source for position in positions]
        yield {column: getattr(result, column) for column in _COLUMNS} | {
            "backend": header.backend["name"],
            "repro": None if result.status in ("pass", "unsupported") else repro_command(result, header.repro_args),
            "known_entries": "; ".join(reach.get(source, source) for source in sources),
            "not_validated": not_validated.get((result.op, result.kernel_name, result.dtype)),
        }
    for gap in summary.gaps:
        if not gap.has_results:
            yield {
                "status": "needs no verdict" if gap.harmless else "no verdict",
                "message": f"{gap.subject}: {gap.reason}",
                "label": ", ".join(gap.names),
                "backend": summary.header.backend["name"],
            }


def generate_json(summary: Summary) -> Iterator[str]:
    groups = [
        {
            "count": group.count,
            "cause": group.cause,
            "common": group.common,
            "result": group.shown.to_json(),
            "repro": repro_command(group.shown, group.repro_args),
        }
        for group in summary.groups
    ]
    overview = {
        "format": FORMAT,
        "exit_code": summary.exit_code(),
        "verdict": summary.verdict(),
        "models": [share._asdict() for share in summary.models],
        "counts": {status: summary.counts[status] for status in STATUSES},
        "unchecked_elements": summary.unchecked_elements,
        "problems": summary.problems,
        "objections": summary.objections(),
        "not_validated": [kernel._asdict() for kernel in summary.not_validated],
        "gaps": [asdict(gap) for gap in summary.gaps],
        "groups": groups,
        "known": [entry.fields | {"count": entry.count, "passing": entry.passing} for entry in summary.known],
        "stale": [entry.fields | {"passing": entry.passing} for entry in summary.stale],
        "runs": [part.header.to_json() for part in summary.parts],
    }
    yield "{\n" + "".join(f'"{key}":{strict_json.dumps(value)},\n' for key, value in overview.items()) + '"results":['
    for position, (_, result) in enumerate(summary.results()):
        yield ("\n" if position == 0 else ",\n") + strict_json.dumps(result.to_json())
    yield "\n]}\n"
