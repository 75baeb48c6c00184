"""One failure, or a group of them, in words."""

from collections.abc import Sequence

from acl_validate.core.facts import Culprit, culprits_of
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.groups import ENOUGH_TO_GENERALISE, Group, notes_without_advice
from acl_validate.reporting.text import command_line, counted, lines_of, one_line, value_text

_INDENT = " " * 6
_MOST_LABELS = 500
_LABELS_WIDTH = 100


def rerun_args(op: str, name: str, repro_args: Sequence[str]) -> list[str]:
    """What follows the id in a repro command, for the kernel of that name."""
    kernel = [] if name == op else [f"--kernel={name}"] if name.startswith("-") else ["--kernel", name]
    return [*repro_args, *kernel]


def repro_command(result: Result, repro_args: Sequence[str]) -> str:
    earlier = [word for culprit in culprits_of(result) for word in ("--after", _call_text(culprit))]
    rest = result.repro_args or rerun_args(result.op, result.kernel_name, repro_args)
    return command_line(["acl-validate", "repro", result.id, *earlier, *rest])


def _call_text(culprit: Culprit) -> str:
    return culprit.id if culprit.kernel_name == culprit.op else f"{culprit.id}@{culprit.kernel_name}"


def kernel_tag(op: str, name: str) -> str:
    """What sets a kernel apart after its operator or case; nothing for one that has its operator's name."""
    return "" if name == op else f" [{name}]"


def headline(result: Result) -> str:
    """The case as its id spells it, spaced for reading. If an earlier case is to blame, that one leads."""
    if culprits := culprits_of(result):
        return one_line(f"{_spaced(culprits[0])}, felt later in {result.op}{kernel_tag(result.op, result.kernel_name)}")
    return one_line(_spaced(result))


def _spaced(call: Result | Culprit) -> str:
    _, *parts = call.id.split(":")
    types = parts[:2] if isinstance(call, Culprit) else [call.dtype, call.layout]
    rest = " ".join(part for part in parts[2:] if part != "data=random" and not _lists_nodes(call, part))
    return f"{call.op}{kernel_tag(call.op, call.kernel_name)} {' '.join(types)}  {rest}"


def _lists_nodes(call: Result | Culprit, part: str) -> bool:
    """That part of a graph's id is long, and its notes say the same in a form that can be read."""
    return call.op == "graph" and part.startswith("nodes=")


def _not_alone(result: Result) -> list[str]:
    culprits = culprits_of(result)
    if not culprits:
        return ["not repeatable: it passed in a fresh process, so earlier calls or timing play a part"]
    calls = "this earlier call" if len(culprits) == 1 else "these earlier calls"
    return [
        f"that was in {_spaced(result)}, but it does not repeat alone in a fresh process",
        f"replay shows that it is prepared by {calls}:",
        *(f"  {culprit.id}{kernel_tag(culprit.op, culprit.kernel_name)}" for culprit in culprits),
    ]


def explanation(result: Result) -> list[str]:
    said = [result.message, *notes_without_advice(result)]
    if result.repeatable is False:
        said[1:1] = _not_alone(result)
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
    if list(group.labels) != [group.shown.label]:
        lines += _label_lines(list(group.labels))
    if group.count >= ENOUGH_TO_GENERALISE and group.common and not culprits_of(group.shown):
        shared = " ".join(f"{name}={value_text(value)}" for name, value in group.common.items())
        lines.append(f"all {group.count:,} have {shared}")
    dtypes = group.values.get("dtype") or ()
    if len(dtypes) > 1:
        lines.append(f"in {', '.join(sorted(dtypes))}")
    return list(map(one_line, lines))


def _label_lines(labels: Sequence[str]) -> list[str]:
    """Lines are broken between labels, never inside one."""
    if len(labels) < 2:
        return [f"label: {label}" for label in labels]
    lines = [f"{len(labels):,} labels: {labels[0]}"]
    for label in labels[1:_MOST_LABELS]:
        lines[-1] += ","
        if len(lines[-1]) + len(label) > _LABELS_WIDTH:
            lines.append(" ")
        lines[-1] += f" {label}"
    if len(labels) > _MOST_LABELS:
        lines.append(f"  and {len(labels) - _MOST_LABELS:,} more, which the CSV report lists")
    return lines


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
