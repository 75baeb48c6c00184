"""Reading a run's folder."""

import contextlib
import glob
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from acl_validate.core.errors import UsageError
from acl_validate.core.header import Header
from acl_validate.core.result import FORMAT, STATUSES, Finding, Result

RESULTS, FINDINGS = "results.jsonl", "findings.jsonl"

Row: TypeAlias = dict[str, Any]  # a result as JSON gives it

_BYTES_AT_ONCE = 1 << 14  # more lines than this would fall out of the cache before they are used

result_of, key_of = Result.from_json, itemgetter("id", "kernel_name")  # of a row

_T = TypeVar("_T")
_Types = Mapping[str, type | tuple[type, ...]]

_RESULT: _Types = {
    **dict.fromkeys(("id", "kernel_name", "op", "dtype", "layout", "status", "message"), str),
    "attrs": dict,
}
_RESULT_OPTIONAL: _Types = {
    **dict.fromkeys(("data", "label", "tolerance", "kind", "cause", "values", "actual_status", "reason", "host"), str),
    **{"margin": (int, float), "let_through": (int, float), "size": int, "unchecked": int, "repeatable": bool},
    **{"shapes": dict, "heatmap": dict, "notes": list, "known": list, "repro_args": list},
    **{"covered": list, "wrong": dict, "diagnosis": dict},
}
_TYPES = {name: {kind} for name, kind in _RESULT.items()} | {
    name: {*(kind if isinstance(kind, tuple) else (kind,)), type(None)} for name, kind in _RESULT_OPTIONAL.items()
}
_ITEMS = {"notes": str, "repro_args": str, "known": int, "covered": int}
_HEADER: _Types = {
    **{"versions": dict, "platform": str, "started": str, "seed": int, "selection": dict},
    **{"backend": dict, "repro_args": list, "plan": str},
}


def read_results(folder: Path) -> tuple[Header, Iterator[Result]]:
    """The header, and the results one at a time. A last line that was cut short is passed over."""
    header, chunks = read_rows(folder)
    return header, map(result_of, chain.from_iterable(chunks))


def read_rows(folder: Path) -> tuple[Header, Iterator[list[Row]]]:
    """The same, with the results as checked rows, some dozens at a time."""
    path = _results_file(Path(folder))
    first = next(chain.from_iterable(_lines(path, *chunk) for chunk in _chunks(path)), None)
    if first is None:
        raise UsageError(f"{path} is empty: the run ended before it wrote its header")
    found = first[1].get("format")
    if type(found) is int and found > FORMAT:
        raise UsageError(f"{path} has format {found}, newer than this version reads ({FORMAT}); upgrade acl-validate")
    return _build(_header, path, *first), (_rows(path, *chunk) for chunk in _chunks(path, skip=first[0]))


def read_findings(folder: Path) -> list[Finding]:
    path = _results_file(Path(folder)).with_name(FINDINGS)
    lines = chain.from_iterable(_lines(path, *chunk) for chunk in _chunks(path)) if path.exists() else ()
    return [_build(_finding, path, number, line) for number, line in lines]


def run_folders(paths: Iterable[Path]) -> list[Path]:
    """A folder without results stands for those inside it that have some, as downloaded shards lie."""
    folders = []
    for path in paths:
        inside = [] if os.path.exists(path / RESULTS) else sorted(glob.glob(f"*/{RESULTS}", root_dir=path))
        folders += [(path / name).parent for name in inside] or [path]
    return folders


def _results_file(folder: Path) -> Path:
    return folder if os.path.isfile(folder) else folder / RESULTS


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


_decode = json.JSONDecoder(parse_constant=_refuse).decode


def _chunks(path: Path, skip: int = 0) -> Iterator[tuple[int, list[bytes]]]:
    """Some lines at a time, with the number of the first."""
    try:
        with path.open("rb") as stream:
            for _ in range(skip):
                stream.readline()
            number = skip + 1
            while lines := stream.readlines(_BYTES_AT_ONCE if skip else 1):
                yield number, lines
                number += len(lines)
    except FileNotFoundError:
        raise UsageError(f"no results in {path.parent}: {path.name} is missing") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _lines(path: Path, first_number: int, lines: Sequence[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, raw in enumerate(lines, first_number):
        if raw.isspace():
            continue
        try:
            line = _decode(raw.decode().removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            if not raw.endswith(b"\n"):
                return
            line = None
        if not isinstance(line, dict):
            raise UsageError(f"{path}, line {number} is damaged: it is not a JSON object")
        yield number, line


def _rows(path: Path, first_number: int, lines: Sequence[bytes]) -> list[Row]:
    """Parsed and checked all at once, which is far quicker. Only if that fails does each line get a look of its own."""
    with contextlib.suppress(ValueError, RecursionError):
        rows: list[Row] = _decode(f"[{b','.join(lines).decode()}]")
        if len(rows) == len(lines) and set(map(type, rows)) == {dict}:
            return _checked(rows)
    return [_build(lambda row: _checked([row])[0], path, *line) for line in _lines(path, first_number, lines)]


def _build(build: Callable[[dict[str, Any]], _T], path: Path, number: int, line: dict[str, Any]) -> _T:
    try:
        return build(line)
    except UsageError as error:
        raise UsageError(f"{path}, line {number} is damaged: {error}") from None


def _check(line: Mapping[str, Any], required: _Types, optional: _Types) -> None:
    for name, kind in required.items():
        _expect(isinstance(line.get(name), kind), name)
    for name in line.keys() & optional.keys():
        _expect(line[name] is None or isinstance(line[name], optional[name]), name)


def _expect(condition: object, name: str) -> None:
    if not condition:
        raise UsageError(f"`{name}` is missing or has a wrong value")


def _list_of(kind: type, values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _header(line: dict[str, Any]) -> Header:
    _expect(line.get("format") == FORMAT, "format")
    _check(line, _HEADER, {"shard": list, "code": str, "planned": int, "too_costly": int, "too_costly_here": int})
    _expect("planned" in line, "planned")
    _expect(_list_of(str, line.get("code_files", [])), "code_files")
    _expect(_list_of(dict, line.get("gaps", [])), "gaps")
    for gap in line.get("gaps", []):
        _check(gap, {"subject": str, "reason": str}, {"harmless": bool})
        _expect(_list_of(str, gap.get("names", [])), "names")
    _expect(_list_of(dict, line.get("models", [])), "models")
    for model in line.get("models", []):
        _check(model, {"name": str, "exempt": int}, {})
        _expect(_list_of(str, model.get("marks")), "marks")
    header = Header.from_json(line)
    shard, kernels = header.shard, header.backend.get("kernels", [])
    _expect(shard is None or (_list_of(int, shard) and len(shard) == 2 and 1 <= shard[0] <= shard[1]), "shard")
    _expect(_list_of(str, header.repro_args), "repro_args")
    _expect(isinstance(header.backend.get("name"), str) and _list_of(dict, kernels), "backend")
    _expect(all(isinstance(k.get("op"), str) and _list_of(str, k.get("dtypes")) for k in kernels), "backend")
    _expect(all(_list_of(str, kernel.get("layouts", [])) for kernel in kernels), "backend")
    _expect(_list_of(dict, header.known), "known")
    _expect(isinstance(header.backend.get("settings", {}), dict), "backend")
    _expect(isinstance(header.families, dict) and _list_of(str, list(header.families.values())), "families")
    _expect(isinstance(header.catalog, dict) and all(_list_of(str, v) for v in header.catalog.values()), "catalog")
    return header


def _checked(rows: list[Row]) -> list[Row]:
    """Field by field, so that the loops over the rows are Python's own."""

    def column(name: str) -> Iterator[Any]:
        return map(dict.get, rows, repeat(name))

    for name in (*_RESULT, *_RESULT_OPTIONAL.keys() & set().union(*rows)):
        _expect(_TYPES[name].issuperset(map(type, column(name))), name)
        if name in _ITEMS:
            _expect({_ITEMS[name]}.issuperset(map(type, chain.from_iterable(filter(None, column(name))))), name)
    _expect(set(column("status")).issubset(STATUSES), "status")
    return rows


def _finding(line: dict[str, Any]) -> Finding:
    _check(line, {"origin": str, "result": dict}, {})
    return Finding(line["origin"], result_of(*_checked([line["result"]])))
