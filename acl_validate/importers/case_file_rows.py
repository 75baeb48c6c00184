"""One row of a case file becomes a case."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from acl_validate.core.binding import call_by_name
from acl_validate.core.case import Capture, Case
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.limits import Limits
from acl_validate.core.text_files import plain, squashed
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.inputs.captures import digest_of, inspect_capture, read_capture
from acl_validate.importers.case_file_remarks import is_remark_column
from acl_validate.signatures.attributes import Int, Real, Reals, Scale
from acl_validate.signatures.cases import ColumnError, make_case
from acl_validate.signatures.cases.descriptions import case_from_description
from acl_validate.signatures.cases.limits import check_limits
from acl_validate.signatures.registry import find_signature, operators
from acl_validate.signatures.signature import COMMON_COLUMNS, ArrayShape, Signature

_BLANKS = frozenset(("", "-", "n/a", "na", "null"))
_FILE = re.compile(r"(.+?\.np[yz])(?:\s*:\s*(.+))?", re.I | re.S)
_COMMA_NUMBER = re.compile(r"[+-]?[0-9]+,[0-9]+([eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_PADDED_GROUP = re.compile(r"[0-9][, ]0[0-9]{2}(?![0-9])")


class RowReader:
    """`rows` gives the file's rows again, for the rare number that only the others can explain."""

    def __init__(self, folder: Path, limits: Limits, rows: Callable[[], Iterable[Any]]) -> None:
        self._folder, self._limits, self._rows = folder, limits, rows
        self._operators = {squashed(name): name for name in operators()}
        self._columns: dict[str, dict[str, str]] = {}

    def case(self, row: object) -> Case:
        """Raises ColumnError where one column is to blame."""
        if not isinstance(row, dict):
            raise UsageError(f"a case is a table of columns and values, not {row!r:.60}")
        keys = {key if key in COMMON_COLUMNS else squashed(key): key for key in row}
        if "type" in keys and "op" not in keys:
            description = {key: value for key, value in row.items() if not is_remark_column(key)}
            return self._checked(case_from_description(description))
        signature = self._signature(row.get(keys.get("op")))
        values = self._values(signature, row)
        files = self._name_files(signature, values)
        if "dtype" not in values:
            raise ColumnError(signature.name, "dtype", "is missing")
        case, values = self._only_reading(signature, values)
        self._checked(case)
        return self._with_captures(case, values, files) if files else case

    def _signature(self, op: object) -> Signature:
        try:
            if op is None or not str(op).strip():
                raise UsageError("is missing")
            return find_signature(op if op in self._operators.values() else self._operators.get(squashed(op), op))
        except UsageError as error:
            raise ColumnError("", "op", error) from None

    def _values(self, signature: Signature, row: Mapping[str, Any]) -> dict[str, Any]:
        """The filled cells, under the operator's own names."""
        if signature.name not in self._columns:
            self._columns[signature.name] = {squashed(name): name for name in signature.columns}
        values: dict[str, Any] = {}
        for key, value in row.items():
            name = key if key in signature.columns else self._columns[signature.name].get(squashed(key))
            if isinstance(value, str) and name != "label" and not (name in signature.inputs and _FILE.fullmatch(value)):
                value = plain(value).removeprefix("'")
                absent = value.lower() == "none" and name in signature.inputs
                value = None if absent or value.lower() in _BLANKS else value
            if value is None or (name is None and is_remark_column(key)):
                continue
            if name is None:
                raise ColumnError(signature.name, key, f"{signature.name} has no such column; " + _hint(key, signature))
            if name in values:
                raise ColumnError(signature.name, name, "comes twice")
            values[name] = value
        return values | {"op": signature.name}

    def _name_files(self, signature: Signature, values: dict[str, Any]) -> dict[str, tuple[Path, str]]:
        """Put each file's shape in place of its name."""
        files = {}
        for position, name in enumerate(signature.inputs):
            if isinstance(values.get(name), str) and (match := _FILE.fullmatch(values[name].strip())):
                path = self._folder / match[1]
                try:
                    stored = inspect_capture(path, match[2] or "", name)
                except UsageError as error:
                    raise ColumnError(signature.name, name, error) from None
                values[name], files[name] = ArrayShape(stored.shape), (path, stored.member)
                if position == 0 and stored.dtype.name in DTYPES and signature.inputs[name].dtype is None:
                    values.setdefault("dtype", stored.dtype.name)
        return files

    def _only_reading(self, signature: Signature, values: dict[str, Any]) -> tuple[Case, dict[str, Any]]:
        """A comma may mark decimals or part a list. The row stands if just one of its readings is valid."""
        choices = {
            name: self._readings(signature, name, value)
            for name, value in values.items()
            if isinstance(value, str) and name not in COMMON_COLUMNS and re.search("[,. ]", value)
        }
        valid: dict[Case, dict[str, Any]] = {}
        errors = []
        for picked in product(*choices.values()):
            reading = values | dict(zip(choices, picked))
            try:
                valid.setdefault(make_case(signature.name, reading), reading)
            except UsageError as error:
                errors.append(error)
        if not valid:
            raise errors[0]
        if len(valid) > 1:
            first, second, *_ = valid.values()
            name = next(name for name in choices if first[name] != second[name])
            problem = f"{values[name]!r} is ambiguous; write [{first[name].replace(',', ', ')}] or [{second[name]}]"
            raise ColumnError(signature.name, name, problem)
        return next(iter(valid.items()))

    def _readings(self, signature: Signature, name: str, text: str) -> list[str]:
        kind = signature.all_attributes.get(name)
        grouped = _THOUSANDS.fullmatch(text)
        if isinstance(kind, Reals | Scale):
            parts = re.split(r"\s*;\s*|,?\s+", text.strip("[]() "))
            if any("," in part for part in parts) and all(_COMMA_NUMBER.fullmatch(p) or "," not in p for p in parts):
                decimal = " ".join(parts).replace(",", ".")
                if "." not in text and not (text[0] in "[(" and len(parts) == 1):
                    thousands = [text.replace(",", "")] if grouped and self._decimal_mark != "," else []
                    return [text, decimal, *thousands]
            return [text]
        if isinstance(kind, Real | Int):
            if grouped and (self._decimal_mark or ".") != grouped[1]:
                whole, decimal = text.replace(grouped[1], ""), text.replace(",", ".")
                problem = f"{text!r} is ambiguous; write {whole} or {float(decimal):.4f}"
                raise ColumnError(signature.name, name, problem)
            return [text.replace(",", ".") if _COMMA_NUMBER.fullmatch(text) else text]
        if _PADDED_GROUP.search(text) or (grouped and grouped[1] == "."):
            raise ColumnError(signature.name, name, f"{text!r} seems to have a thousands separator; leave it out")
        return [text]

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The comma, if some real attribute in the file can be read in no other way."""
        kinds = (item for signature in operators().values() for item in signature.all_attributes.items())
        reals = {squashed(name) for name, kind in kinds if isinstance(kind, Real)}
        cells = (item for row in self._rows() if isinstance(row, dict) for item in row.items())
        texts = (
            plain(value) for key, value in cells if isinstance(value, str) and "," in value and squashed(key) in reals
        )
        return "," if any(_COMMA_NUMBER.fullmatch(text) and not _THOUSANDS.fullmatch(text) for text in texts) else None

    def _checked(self, case: Case) -> Case:
        check_limits(case, self._limits)
        try:
            find_fixture(case.op).check_pattern(case)
        except UsageError as error:
            raise ColumnError(case.op, "data", error) from None
        return case

    def _with_captures(self, case: Case, values: dict[str, Any], files: Mapping[str, tuple[Path, str]]) -> Case:
        captures = {}
        for name, (path, member) in files.items():
            try:
                digest = digest_of(read_capture(path, member, case.inputs[name]))
            except UsageError as error:
                raise ColumnError(case.op, name, error) from None
            captures[name] = Capture(digest, str(path.resolve()), member)
        case, fixture = make_case(case.op, values, captures), find_fixture(case.op)
        if not case.invalid:
            try:
                with np.errstate(all="ignore"):
                    call_by_name(fixture.reference, fixture.arguments(case, fixture.inputs(case, 0)))
            except (ValueError, ArithmeticError, LookupError, MemoryError) as error:
                names = ", ".join(path.name for path, _ in files.values())
                raise UsageError(f"{case.op} is not defined for the values in {names}: {error}") from None
        return case


def _hint(key: str, signature: Signature) -> str:
    return unknown("column", key, signature.columns).partition("; ")[2] or f"it has {', '.join(signature.columns)}"
