"""One self-contained page. The overview is drawn here; the cases are data for the page's script to list."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from acl_validate.core import strict_json
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.result import STATUSES
from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.failure import explanation, extent, headline, repro_command, rerun_args
from acl_validate.reporting.overview import circumstances, run_text, shortfalls
from acl_validate.reporting.summary import Cell, Summary
from acl_validate.reporting.text import command_line, counted, printable

# JSON inside a script element must not be able to end it.
_SCRIPT_SAFE = str.maketrans({"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"})
_LARGEST_HEATMAP = 128


class Square(NamedTuple):
    """A cell of the matrix. `tone` is a CSS class."""

    tone: str
    text: str = ""
    about: str = ""


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"headline": headline, "explanation": explanation, "extent": extent, "heatmap": _heatmap}
    environment.filters |= {"counted": counted, "repro": repro_command, "number": "{:,}".format}
    return environment.get_template(name)


def generate(summary: Summary) -> Iterator[str]:
    return template("report.html").generate(
        summary=summary,
        verdict=summary.verdict(),
        tone="fail" if summary.exit_code() else "known" if summary.not_validated or summary.no_verdict else "pass",
        objections=summary.objections(),
        shortfalls=shortfalls(summary),
        about=run_text(summary),
        circumstances=circumstances(summary),
        statuses=[status for status in STATUSES if summary.counts[status]],
        data=(Markup(chunk.translate(_SCRIPT_SAFE)) for chunk in _data(summary)),
        **_matrix(summary),
    )


def _matrix(summary: Summary) -> dict[str, Any]:
    headers = [part.header for part in summary.parts]
    defined = {(op, dtype) for header in headers for op, dtypes in header.catalog.items() for dtype in dtypes}
    kernels = [kernel for header in headers for kernel in header.backend.get("kernels", ())]
    declared = {(kernel["op"], dtype) for kernel in kernels for dtype in kernel["dtypes"]}
    cells, by_op = summary.tally(2), {op: cell for (op,), cell in summary.tally(1).items()}
    used = {dtype for _, dtype in cells}
    dtypes = [name for name in DTYPES if name in used] + sorted(used - DTYPES.keys())

    def square(key: tuple[str, str]) -> Square:
        if key in cells:
            return _square(cells[key])
        if key in declared:
            return Square("idle", "\u00b7", "declared, but not in this run")
        return Square("lacks", "", "the backend has no kernel for it") if key in defined else Square("void")

    not_validated = {kernel.op for kernel in summary.not_validated}

    def attention(op: str) -> tuple[bool, ...]:
        counts = by_op[op].counts
        return (
            bool(by_op[op].failed or counts["internal"]),
            op in not_validated or not counts["pass"],
            counts["known"] > 0,
        )

    ops = sorted(by_op, key=attention, reverse=True)
    return {
        "dtypes": dtypes,
        "rows": [(op, by_op[op].margin, [square((op, dtype)) for dtype in dtypes]) for op in ops],
        "lacking": summary.lacking if summary.header.stock else [],
    }


def _square(cell: Cell) -> Square:
    counts, about = cell.counts, counts_text(cell.counts)
    if bad := cell.failed + counts["internal"]:
        return Square("fail", f"{bad}/{counts.total()}", about)
    tone = "known" if counts["known"] else "pass" if counts["pass"] else "unsupported"
    return Square(tone, str(counts["pass"]), about)


def _heatmap(found: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """None unless it can be drawn."""
    cells = (found or {}).get("cells")
    if not found or not isinstance(cells, list) or not cells or not all(isinstance(row, list) and row for row in cells):
        return None
    grid = [
        [v if isinstance(v, int | float) else 0 for v in row[:_LARGEST_HEATMAP]] for row in cells[:_LARGEST_HEATMAP]
    ]
    captions = {name: str(found.get(name) or "") for name in ("rows", "columns")}
    return {"cells": grid, "width": max(map(len, grid)), "height": len(grid), **captions}


def _data(summary: Summary) -> Iterator[str]:
    """A case is [id, kind, status, margin, text]; a kind is what many cases share, and is listed once."""
    kinds: dict[tuple[str, ...], int] = {}
    yield '{"cases":['
    for position, (header, result) in enumerate(summary.results()):
        rerun = result.repro_args or rerun_args(result.op, result.kernel_name, header.repro_args)
        kind = (result.op, result.dtype, result.layout, result.kernel_name, *rerun)
        margin = None if result.margin is None else float(f"{result.margin:.3g}")
        text = "\n".join(explanation(result))
        row = [result.id, kinds.setdefault(kind, len(kinds)), STATUSES.index(result.status), margin, text]
        yield ",\n"[position == 0 :] + strict_json.dumps(row)
    listed = [[*map(printable, kind[:4]), command_line(kind[4:])] for kind in kinds]
    yield f'],"kinds":{strict_json.dumps(listed)},"statuses":{strict_json.dumps(STATUSES)}}}'
