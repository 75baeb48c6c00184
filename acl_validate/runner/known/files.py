"""Reading a known-failures file: entries that stand alone, and findings with their entries."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from acl_validate.core.errors import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located, read_toml, with_keys
from acl_validate.runner.known.entries import KEYS, checked_entry, one_of
from acl_validate.signatures.registry import has_given_way, operators

FORMAT = 1
_BUNDLED = Path(__file__).parents[2] / "backends"
CLASSES = ("ordinary", "special", "design")
NEEDS = ("no-vnni", "no-avx512", "avx512", "bf16", "gpu")
_FINDING_KEYS = ("title", "class", "source", "reason", "reproducer", "crashes", "needs", "known")


@dataclass(frozen=True)
class KnownFinding:
    """One cause of failures, with the entries that excuse them."""

    title: str
    class_: str  # one of CLASSES
    reason: str
    source: str  # the spec, docs or code that says what is right
    reproducer: str  # reading a file never runs it
    crashes: bool  # whether the reproducer takes its process down or hangs
    needs: str | None  # one of NEEDS
    entries: list[dict[str, Any]]


def read_known(path: Path, limits: Limits = DEFAULT_LIMITS) -> list[dict[str, Any]]:
    """All of a file's entries, checked. Each has its `reason`, and its place in the file as `source`."""
    alone, findings = _read(path, limits)
    return alone + [entry for finding in findings for entry in finding.entries]


def read_known_findings(path: Path, limits: Limits = DEFAULT_LIMITS) -> list[KnownFinding]:
    return _read(path, limits)[1]


def _read(path: Path, limits: Limits) -> tuple[list[dict[str, Any]], list[KnownFinding]]:
    with located(f"known failures {path}"):
        document = with_keys(read_toml(path, limits), ("format", "known", "finding"))
        _check_format(document.get("format"))
        entries = _tables(document.get("known", []), "entry", "known")
        findings = _tables(document.get("finding", []), "finding", "finding")
    return (
        [_entry(table, path, f"entry {number}") for number, table in _numbered(entries)],
        [_finding(table, path, f"finding {number}") for number, table in enumerate(findings, 1)],
    )


def _check_format(found: Any) -> None:
    if type(found) is int and found > FORMAT:
        raise UsageError(f"format {found} is newer than this version reads ({FORMAT}); upgrade acl-validate")
    if str(found).strip() not in (str(FORMAT), f"{FORMAT}.0"):
        raise UsageError(f"needs `format = {FORMAT}` at the top" + ("" if found is None else f", not {found!r}"))


def _tables(found: Any, what: str, heading: str) -> list[dict[str, Any]]:
    if not isinstance(found, list) or not all(isinstance(table, dict) for table in found):
        raise UsageError(f"each {what} must start with [[{heading}]]")
    return found


def _numbered(entries: list[dict[str, Any]]) -> list[tuple[int, dict[str, Any]]]:
    """Without those for another `check`, whose operator exists only once that check has begun."""

    def is_for_later(ops: Any) -> bool:
        names = ops if isinstance(ops, list) and ops else [ops]
        return all(isinstance(op, str) and op.startswith("check_") and op not in operators() for op in names)

    return [(number, entry) for number, entry in enumerate(entries, 1) if not is_for_later(entry.get("op"))]


def _entry(table: Mapping[str, Any], path: Path, place: str, reason: str | None = None) -> dict[str, Any]:
    """`reason` is that of the finding that holds the entry, if one does."""
    with located(f"known failures {path}, {place}"):
        entry = with_keys(table, KEYS)
        if reason is not None:
            if "reason" in entry:
                raise UsageError("`reason` belongs to the finding, above its [[finding.known]]")
            entry["reason"] = reason
        return checked_entry(entry) | {"source": f"{path.name}, {place}"}


def _finding(table: Mapping[str, Any], path: Path, place: str) -> KnownFinding:
    with located(f"known failures {path}, {place}"):
        table = with_keys(table, _FINDING_KEYS)
        title, reason = _required_text(table, "title"), _required_text(table, "reason")
        class_ = one_of("class", _required_text(table, "class"), CLASSES)
        source, reproducer = _text(table, "source"), _text(table, "reproducer")
        needs = one_of("need", _text(table, "needs"), NEEDS) if "needs" in table else None
        crashes = table.get("crashes", False)
        if not isinstance(crashes, bool):
            raise UsageError("`crashes` must be true or false, without quotes")
        tables = _tables(table.get("known", []), "entry of a finding", "finding.known")
    if path.is_relative_to(_BUNDLED):
        tables = [entry for entry in map(_without_users_operators, tables) if entry["op"]]
    entries = [
        _entry(entry, path, f"{place}, entry {number}", reason) | {"title": title, "class": class_}
        for number, entry in _numbered(tables)
    ]
    return KnownFinding(title, class_, reason, source, reproducer, crashes, needs, entries)


def _without_users_operators(entry: Mapping[str, Any]) -> dict[str, Any]:
    """A bundled entry is about the built-in operator, even where a user's has taken its name."""
    ops = entry["op"] if isinstance(entry["op"], list) else [entry["op"]]
    return {**entry, "op": [op for op in ops if not has_given_way(op)]}


def _text(table: Mapping[str, Any], key: str) -> str:
    text = table.get(key, "")
    if not isinstance(text, str):
        raise UsageError(f"`{key}` must be text in quotes")
    return text.strip()


def _required_text(table: Mapping[str, Any], key: str) -> str:
    if not (text := _text(table, key)):
        raise UsageError(f"`{key}` is missing or empty")
    return text
