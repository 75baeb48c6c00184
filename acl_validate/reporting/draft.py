"""Known-failure entries drafted from a run's failures. The reasons are the user's to give."""

from typing import Any

from acl_validate.core import strict_toml
from acl_validate.reporting.failure import describe_group
from acl_validate.reporting.groups import Group
from acl_validate.reporting.summary import Summary

_PREFACE = """\
# Give each entry its reason: the file is refused while one is empty. Then narrow each to the bug that it
# stands for, since it excuses every failure that it matches.
format = 1
"""
# A list of values says something about the bug only if each was seen several times.
_CASES_PER_VALUE = 4
_MOST_LISTED = 4


def render(summary: Summary) -> str:
    entries: dict[str, str] = {}
    for group in summary.groups:
        if group.smallest.failed:
            table = strict_toml.table("known", _entry(group))
            comment = "".join(f"# {line}\n" for line in describe_group(group).split("\n"))
            entries[table] = entries.get(table, "") + comment
    return "\n".join([_PREFACE, *(comment + table for table, comment in entries.items())])


def _entry(group: Group) -> dict[str, Any]:
    result = group.smallest
    entry: dict[str, Any] = {"op": result.op, "kernel_name": result.kernel_name, "status": result.status}
    for name, values in {"kind": [result.kind], **_narrowing(group)}.items():
        if values and None not in values:
            entry[name] = values[0] if len(values) == 1 else sorted(values)
    attrs = {name: value for name, value in group.common.items() if name in result.attrs}
    return entry | ({"attrs": attrs} if attrs else {}) | {"reason": ""}


def _narrowing(group: Group) -> dict[str, Any]:
    data = group.values.get("data")
    if not data or len(data) > max(min(group.count // _CASES_PER_VALUE, _MOST_LISTED), 1):
        # Only an entry that mentions invalid data covers negative cases.
        data = None if False not in group.validities else ["*invalid*", *("*" * (True in group.validities))]
    layouts = group.values.get("layout") if "layout" in group.common else None
    return {"dtype": group.values.get("dtype"), "layout": layouts, "data": data}
