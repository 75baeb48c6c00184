"""CSV and JSON: a record for each case, for spreadsheets and scripts."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from acl_validate.core import strict_json
from acl_validate.core.cells import guarded
from acl_validate.core.result import FORMAT, STATUSES
from acl_validate.reporting.failure import repro_command
from acl_validate.reporting.summary import Summary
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


def generate_csv(summary: Summary, strict_known: bool = False) -> Iterator[str]:
    yield from csv_lines([(*_COLUMNS, "backend", "repro")])
    yield from csv_lines(
        (
            *(getattr(result, column) for column in _COLUMNS),
            header.backend["name"],
            repro_command(result, header.repro_args) if result.status not in ("pass", "unsupported") else None,
        )
        for header, result in summary.results()
    )


def generate_json(summary: Summary, strict_known: bool = False) -> Iterator[str]:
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
        "exit_code": summary.exit_code(strict_known),
        "counts": {status: summary.counts[status] for status in STATUSES},
        "unchecked_elements": summary.unchecked_elements,
        "problems": summary.problems,
        "groups": groups,
        "known": [entry.fields | {"count": entry.count} for entry in summary.known],
        "stale": [entry.fields for entry in summary.stale],
        "runs": [part.header.to_json() for part in summary.parts],
    }
    yield "{\n" + "".join(f'"{key}":{strict_json.dumps(value)},\n' for key, value in overview.items()) + '"results":['
    for position, (_, result) in enumerate(summary.results()):
        yield ("\n" if position == 0 else ",\n") + strict_json.dumps(result.to_json())
    yield "\n]}\n"
