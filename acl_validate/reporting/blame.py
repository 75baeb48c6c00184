"""What `blame` found, as text, as JSON and as a page with a plot."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from acl_validate.core import strict_json
from acl_validate.core.blame import Blame, Fault, NodeName, Point
from acl_validate.core.errors import UsageError
from acl_validate.reporting.html import template
from acl_validate.reporting.text import counted, one_line

_MOST_FAULTS, _MOST_NAMES, _MOST_GAPS = 5, 6, 8  # in the text
_WIDTH, _HEIGHT = 1000, 260  # of the plot
_LOWEST, _HIGHEST = -3, 3  # powers of ten; margins beyond them are drawn at the edge


def share_judged(blame: Blame) -> str:
    share = math.floor(1000 * blame.judged / max(blame.nodes, 1)) / 10
    return f"{blame.model}: {blame.judged:,} of {counted(blame.nodes, 'node')} judged ({share:g}%)"


def _verdict(blame: Blame) -> str:
    if blame.faults:
        return "FAILED"
    return "PASSED" if blame.passed else "NOTHING JUDGED"


def _backend(blame: Blame) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in blame.settings.items())
    return f"{blame.backend} ({settings})" if settings else blame.backend


def _names(nodes: Sequence[NodeName]) -> str:
    named = ", ".join(f"{node.name} ({node.type})" for node in nodes[:_MOST_NAMES])
    return named if len(nodes) <= _MOST_NAMES else f"{named} and {len(nodes) - _MOST_NAMES:,} more"


def _gaps(blame: Blame) -> list[str]:
    commonest = sorted(blame.gaps.items(), key=lambda gap: -len(gap[1]))
    return [f"{counted(len(names), 'node')} of type {reason}" for reason, names in commonest]


def _lines(blame: Blame) -> Iterator[str]:
    yield f"{share_judged(blame)} on {_backend(blame)}"
    yield from (f"  not judged: {gap}" for gap in _gaps(blame)[:_MOST_GAPS])
    for fault in blame.faults[:_MOST_FAULTS]:
        yield from ("", f"FAIL  {_names(fault.nodes)}", *(f"      {line}" for line in (fault.message, *fault.notes)))
    if len(blame.faults) > _MOST_FAULTS:
        yield from ("", f"and {counted(len(blame.faults) - _MOST_FAULTS, 'later fault')}")
    yield from ("", f"{_verdict(blame)}  {blame.outputs}")


def blame_text(blame: Blame) -> str:
    return "\n".join(line[: len(line) - len(line.lstrip(" "))] + one_line(line.lstrip(" ")) for line in _lines(blame))


class _Mark(NamedTuple):
    """A point of the plot, in its own coordinates."""

    left: float
    right: float
    y: float
    failed: bool
    about: str


def _y(margin: float) -> float:
    power = min(max(math.log10(margin), _LOWEST), _HIGHEST) if margin > 0 else _LOWEST
    return round(_HEIGHT * (_HIGHEST - power) / (_HIGHEST - _LOWEST), 1)


def _marks(points: Sequence[Point]) -> list[_Mark]:
    """Those that failed come last, so that they lie on top."""
    step = _WIDTH / max(max((point.last.position for point in points), default=0), 1)
    marks = []
    for point in sorted(points, key=lambda point: (point.failed, -point.nodes)):
        which = _names([point.last]) if point.nodes == 1 else f"{point.nodes} nodes up to {_names([point.last])}"
        left, right = (round(node.position * step, 1) for node in (point.first, point.last))
        marks.append(_Mark(left, right, _y(point.margin), point.failed, f"{which}: {point.margin:.2g}"))
    return marks


def _as_json(blame: Blame) -> dict[str, Any]:
    def fault(item: Fault) -> dict[str, Any]:
        return {"nodes": [node.name for node in item.nodes], "message": item.message, "notes": list(item.notes)}

    about = {"model": blame.model, "backend": blame.backend, "settings": dict(blame.settings), "passed": blame.passed}
    counts = {"nodes": blame.nodes, "judged": blame.judged, "not_judged": blame.gaps}
    return {"format": 1, **about, **counts, "outputs": blame.outputs, "faults": list(map(fault, blame.faults))}


def write_blame(blame: Blame, folder: Path) -> Path:
    """Returns the page."""
    page = template("blame.html").render(
        blame=blame,
        verdict=_verdict(blame),
        share=share_judged(blame),
        backend=_backend(blame),
        faults=[(_names(fault.nodes), fault) for fault in blame.faults],
        gaps=_gaps(blame),
        marks=_marks(blame.points),
        ticks=[(f"{10.0**power:g}", _y(10.0**power)) for power in range(_LOWEST, _HIGHEST + 1)],
        width=_WIDTH,
        height=_HEIGHT,
    )
    if (folder / "results.jsonl").exists():
        raise UsageError(f"{folder} holds a run's report; choose another folder with --out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "report.html").write_text(page, encoding="utf-8")
        (folder / "blame.json").write_text(strict_json.dumps(_as_json(blame)) + "\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write the report in {folder}: {error.strerror}") from None
    return folder / "report.html"
