"""One failure, or a group of them, in words."""

from collections.abc import Sequence

from acl_validate.core.result import Finding, Result
from acl_validate.reporting.groups import Group
from acl_validate.reporting.text import command_line, counted, lines_of, one_line, value_text

_INDENT = " " * 6
_ENOUGH_TO_GENERALISE = 4


def rerun_args(op: str, name: str, repro_args: Sequence[str]) -> list[str]:
    """What follows the id in a repro command, for the kernel of that name."""
    kernel = [] if name == op else [f"--kernel={name}"] if name.startswith("-") else ["--kernel", name]
    return [*repro_args, *kernel]


def repro_command(result: Result, repro_args: Sequence[str]) -> str:
    return command_line(["acl-validate", "repro", result.id, *rerun_args(result.op, result.kernel_name, repro_args)])


def kernel_tag(op: str, name: str) -> str:
    """What sets a kernel apart after its operator or case; nothing for one that has its operator's name."""
    return "" if name == op else f" [{name}]"


def headline(result: Result) -> str:
    """The case as its id spells it, spaced for reading."""
    kernel = kernel_tag(result.op, result.kernel_name)
    parts = " ".join(part for part in result.id.split(":")[3:] if part != "data=random")
    return one_line(f"{result.op}{kernel} {result.dtype} {result.layout}  {parts}")


def explanation(result: Result) -> list[str]:
    said = [result.message, *(result.notes or ())]
    if result.repeatable is False:
        said.append("not repeatable: it passed in a fresh process, so earlier calls or timing play a part")
    details = {
        "known failure": result.reason,
        "tolerance": result.tolerance,
        "label": result.label,
        "host": result.host,
    }
    said += [f"{name}: {text}" for name, text in details.items() if text]
    return [line for text in said if text for line in lines_of(text)]


def extent(group: Group) -> list[str]:
    """Where the shown case came from, and how far the failure reaches."""
    said, finding = [], group.finding
    if finding and finding.origin != finding.result.id:
        said.append(f"shrunk from {_origin_text(finding)}")
    if group.count > 1:
        said.append(f"{counted(group.count - 1, 'more case fails', 'more cases fail')} this way")
    lines = ["; ".join(said)] if said else []
    if group.smallest.label and not group.shown.label:
        lines.append(f"label: {group.smallest.label}")
    if group.count >= _ENOUGH_TO_GENERALISE and group.common:
        shared = " ".join(f"{name}={value_text(value)}" for name, value in group.common.items())
        lines.append(f"all {group.count:,} have {shared}")
    dtypes = group.values.get("dtype") or ()
    if len(dtypes) > 1:
        lines.append(f"in {', '.join(sorted(dtypes))}")
    return list(map(one_line, lines))


def _origin_text(finding: Finding) -> str:
    """The shapes before shrinking; where those stayed, what else it changed."""
    before, after = finding.origin.split(":")[3:], finding.result.id.split(":")[3:]
    shapes = [part for part in before if part.partition("=")[0] in (finding.result.shapes or {})]
    changed = [part for part in before if part not in after]
    return " ".join(changed if set(shapes).isdisjoint(changed) else shapes) or finding.origin


def describe(result: Result, repro_args: Sequence[str], more: Sequence[str] = ()) -> str:
    """The block that tells of one result, ending in the command that runs it again."""
    values = [f"  {line}" for line in lines_of(result.values)] if result.values else []
    body = [*explanation(result), *more, *values, repro_command(result, repro_args)]
    return "\n".join([f"{result.status.upper():4}  {headline(result)}", *(_INDENT + line for line in body)])


def describe_group(group: Group) -> str:
    return describe(group.shown, group.repro_args, extent(group))
