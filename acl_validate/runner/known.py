"""Known failures: reading the files, and matching their entries with results. docs/known-failures.md has the format."""

import platform
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import find_dtype
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.result import FAILURES, KINDS, Result
from acl_validate.core.shapes import find_layout
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Int, Real, parse_shape
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import Signature

FORMAT = 1
_REQUIRED = ("op", "status", "reason")
_LISTS = ("op", "status", "kernel_name", "dtype", "layout", "data", "kind", "version", "platform")
_KEYS = (*_LISTS, "reason", "attrs", "shapes")


def this_platform() -> str:
    return f"{sys.platform}-{platform.machine().lower()}"


def read_known(path: Path) -> list[dict[str, Any]]:
    """A file's entries, checked, with every key of `_LISTS` as a list, and each one's `source`."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"known failures {path}: {error}") from None
    for key in document.keys() - {"format", "known"}:
        raise UsageError(f"known failures {path}: " + unknown("key", key, ("format", "known")))
    if document.get("format") != FORMAT:
        raise UsageError(f"known failures {path}: needs `format = {FORMAT}`, but has {document.get('format')!r}")
    entries = document.get("known", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(f"known failures {path}: each entry must start with [[known]]")
    checked = []
    for number, entry in enumerate(entries, 1):
        try:
            checked.append(_checked(entry) | {"source": f"{path.name}, entry {number}"})
        except UsageError as error:
            raise UsageError(f"known failures {path}, entry {number}: {error}") from None
    return checked


def _checked(entry: Mapping[str, Any]) -> dict[str, Any]:
    for key in entry:
        if key not in _KEYS:
            raise UsageError(unknown("key", key, _KEYS))
    for key in _REQUIRED:
        if not entry.get(key):
            raise UsageError(f"`{key}` is missing or empty")
    found = dict(entry)
    readers: dict[str, Callable[[str], str]] = {
        "op": lambda text: find_signature(text).name,
        "dtype": lambda text: find_dtype(text).name,
        "layout": find_layout,
        "status": lambda text: _one_of("status", text, FAILURES),
        "kind": lambda text: _one_of("kind", text, KINDS),
    }
    for key in entry.keys() & set(_LISTS):
        values = entry[key] if isinstance(entry[key], list) else [entry[key]]
        if not values or not all(isinstance(value, str) for value in values):
            raise UsageError(f"`{key}` must be text in quotes, or a list of such")
        found[key] = [readers.get(key, str)(value) for value in values]
    for signature in map(find_signature, found["op"]):
        for key, names in (("attrs", signature.all_attributes), ("shapes", signature.inputs)):
            if not isinstance(entry.get(key, {}), dict):
                raise UsageError(f"`{key}` must be a table, such as {{ name = value }}")
            for name in entry.get(key, {}).keys() - names.keys():
                raise UsageError(f"`{key}` for {signature.name} has an " + unknown("name", name, names))
    return found


def _one_of(what: str, text: str, options: Sequence[str]) -> str:
    if text.strip().lower() not in options:
        raise UsageError(unknown(what, text, options))
    return text.strip().lower()


class KnownFailures:
    def __init__(self, entries: Iterable[dict[str, Any]], version: str | None) -> None:
        """Only the entries for this version of the backend, and for this platform, are in force."""
        self.entries = [
            entry
            for entry in entries
            if any(_version_matches(version or "", wanted) for wanted in entry.get("version", ["*"]))
            and any(_platform_matches(wanted) for wanted in entry.get("platform", ["*"]))
        ]

    def excuse(self, result: Result, case: Case) -> bool:
        """Mark a failure as known if some entry covers it."""
        matches = [position for position, entry in enumerate(self.entries) if _matches(entry, result, case)]
        if matches:
            result.actual_status, result.status = result.status, "known"
            result.known, result.reason = matches, self.entries[matches[0]]["reason"]
        return bool(matches)


def _version_matches(version: str, wanted: str) -> bool:
    if wanted[:1] not in "<>=!~":
        return fnmatchcase(version, wanted) or version.startswith((f"{wanted}.", f"{wanted}+"))
    from packaging.specifiers import SpecifierSet

    try:
        return SpecifierSet(wanted).contains(version, prereleases=True)
    except ValueError:
        return False


def _platform_matches(wanted: str) -> bool:
    return any(fnmatchcase(name, wanted.lower()) for name in (this_platform(), *this_platform().split("-", 1)))


def _matches(entry: Mapping[str, Any], result: Result, case: Case) -> bool:
    if any(
        key in entry and getattr(result, key) not in entry[key]
        for key in ("op", "status", "kernel_name", "dtype", "layout", "kind")
    ):
        return False
    if "data" in entry and not any(
        fnmatchcase(name, wanted) for wanted in entry["data"] for name in (case.data, case.pattern)
    ):
        return False
    # An entry about valid input must not excuse a kernel for accepting invalid input.
    if case.invalid and not any("invalid" in wanted for wanted in entry.get("data", ())):
        return False
    signature: Signature = find_signature(case.op)
    axes, shapes = signature.axes(case.shapes), case.shapes
    return all(
        name in case.attrs and _holds(wanted, case.attrs[name], signature.all_attributes[name], axes)
        for name, wanted in entry.get("attrs", {}).items()
    ) and all(
        name in shapes and _holds(wanted, shapes[name], None, axes) for name, wanted in entry.get("shapes", {}).items()
    )


def _holds(wanted: Any, value: Any, kind: Attribute | None, axes: int) -> bool:
    """`wanted` is a value, or a table of `any` (a list), `not`, `min` and `max`. `kind` is None for a shape."""
    if isinstance(wanted, list) and isinstance(kind, Choice | Flag | Int | Real):
        wanted = {"any": wanted}
    if isinstance(wanted, dict):
        tests: dict[str, Callable[[Any], bool]] = {
            "any": lambda options: any(_holds(option, value, kind, axes) for option in options),
            "not": lambda other: not _holds(other, value, kind, axes),
            "min": lambda least: bool(np.any(np.asarray(value) >= least)),
            "max": lambda most: bool(np.all(np.asarray(value) <= most)),
        }
        return all(tests[test](argument) for test, argument in wanted.items())
    if kind is None and isinstance(wanted, str) and "*" in wanted:
        sizes = wanted.split("x")
        return len(sizes) == len(value) and all(size in ("*", str(actual)) for size, actual in zip(sizes, value))
    try:
        return bool(value == (parse_shape(wanted) if kind is None else kind.parse(wanted, axes)))
    except UsageError:
        return False
