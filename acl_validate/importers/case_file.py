"""Case files: CSV, JSON or TOML with one row for each case. docs/case-files.md has the format."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from acl_validate.core import strict_json, strict_toml
from acl_validate.core.case import Capture, Case
from acl_validate.core.cells import guarded
from acl_validate.core.errors import UsageError
from acl_validate.core.keys import Keys
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.output import replacing
from acl_validate.core.text_files import located, read_json, read_text, read_toml, squashed, with_keys
from acl_validate.importers.case_file_csv import Table
from acl_validate.importers.case_file_rows import RowReader
from acl_validate.signatures.cases import ColumnError, parse_id

_FORMAT = 1
_SUFFIXES = {".csv": "csv", ".tsv": "csv", ".txt": "csv", ".json": "json", ".toml": "toml"}
_LISTS = ("case", "cases", "rows")

_Rows = Callable[[], Iterable[tuple[int, Any]]]


def read_cases(path: Path, limits: Limits = DEFAULT_LIMITS) -> Iterator[Case]:
    """The file's distinct cases, in order. The whole file is checked before this returns."""
    path = Path(path)
    # A case takes many times the memory of its id's text, which matters at 100,000 rows.
    seen, ids = Keys(), io.BytesIO()
    labels: dict[str, dict[str, None]] = {}
    captures: dict[str, Mapping[str, Capture]] = {}
    for case in _cases(path, limits):
        if seen.add(case.id):
            ids.write(f"{case.id}\n".encode())
        if case.label:
            labels.setdefault(case.id, {})[case.label] = None
        if case.captures:
            captures.setdefault(case.id, case.captures)
    if not seen:
        raise UsageError(f"{path}: it has no cases")
    ids.seek(0)
    return (
        replace(case, label=", ".join(labels.get(case.id, ())), captures=captures.get(case.id, {}))
        if case.id in labels or case.id in captures
        else case
        for case in (parse_id(line.decode()) for line in ids)
    )


def _format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError("a case file is CSV, JSON or TOML, and its name must end in .csv, .tsv, .json or .toml")
    return _SUFFIXES[path.suffix.lower()]


def _cases(path: Path, limits: Limits) -> Iterator[Case]:
    with located(path):
        rows = _open(path, limits)
        reader = RowReader(path.parent, limits, lambda: (row for _, row in rows()))
        for number, row in rows():
            try:
                yield reader.case(row)
            except ColumnError as error:
                raise UsageError(f"row {number}, column {error.column!s:.60}: {error.problem:.500}") from None
            except UsageError as error:
                raise UsageError(f"row {number}: {error!s:.500}") from None


def _open(path: Path, limits: Limits) -> _Rows:
    language = _format_of(path)
    if language == "csv":
        return Table(read_text(path, limits)).__iter__
    rows = _listed((read_json if language == "json" else read_toml)(path, limits))
    return lambda: enumerate(rows, 1)


def _listed(document: Any) -> list[Any]:
    """The rows of a list, of a table that holds one, or of a single case."""
    if not isinstance(document, dict):
        if not isinstance(document, list):
            raise UsageError(f"it must hold a list of cases, not {document!r:.60}")
        return document
    if {"op", "type"} & set(map(squashed, document)):
        return [document]
    fields = with_keys(document, (*_LISTS, "format", "about"))
    if str(fields.get("format", _FORMAT)) != str(_FORMAT):
        raise UsageError(f"it has format {fields['format']!r}, but this version reads format {_FORMAT}")
    lists = [fields[key] for key in fields if key in _LISTS]
    return [row for rows in lists for row in (rows if isinstance(rows, list) else [rows])]


def write_cases(cases: Iterable[Case], path: Path) -> None:
    """Write a file that `read_cases` turns back into these cases. Its name decides the format."""
    path = Path(path)
    with located(path):
        language = _format_of(path)
        rows = [_row(case, path.parent, typed=language != "csv") for case in cases]
    if language == "csv":
        text = _csv(rows, "\t" if path.suffix.lower() == ".tsv" else ",")
    elif language == "json":
        text = "[\n" + ",\n".join(f"  {json.dumps(json.loads(strict_json.dumps(row)))}" for row in rows) + "\n]\n"
    else:
        text = "\n".join(strict_toml.table("case", row) for row in rows)
    with replacing(path) as stream:
        stream.write(text)


def _row(case: Case, folder: Path, *, typed: bool) -> dict[str, Any]:
    """What the id spells out. JSON and TOML get numbers and lists where CSV gets the id's own text."""
    row: dict[str, Any] = {"op": case.op, "dtype": case.dtype, "layout": case.layout}
    for name, _, text in (part.partition("=") for part in case.id.split(":")[3:]):
        value = {**case.shapes, **case.attrs}.get(name, text)
        if capture := case.captures.get(name):
            if not capture.path:
                raise UsageError(f"the file of input {name} is not known for {case.id}")
            row[name] = os.path.relpath(capture.path, folder.resolve()) + (f":{capture.member}" * bool(capture.member))
        elif typed and value is not None:
            row[name] = value
        elif isinstance(value, tuple) and "," in text and not isinstance(value[0], tuple):
            row[name] = f"[{text.replace(',', ', ')}]"  # or a spreadsheet may take 1,2 for a number
        else:
            row[name] = text
    return row | ({"label": case.label} if case.label else {})


def _csv(rows: list[dict[str, Any]], delimiter: str) -> str:
    names = dict.fromkeys(["op", "dtype", *(name for row in rows for name in row)])
    stream = io.StringIO()
    writer = csv.DictWriter(
        stream, sorted(names, key=lambda name: (name == "label", name == "data")), delimiter=delimiter
    )
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: guarded(text) if name == "label" or text[0] != "-" else text for name, text in row.items()}
        )
    return stream.getvalue()
