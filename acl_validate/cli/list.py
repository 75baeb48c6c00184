"""acl-validate list"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acl_validate.cli import options
from acl_validate.core.errors import UsageError

if TYPE_CHECKING:
    from acl_validate.core.case import Case
    from acl_validate.signatures.kernels.manifest import Manifest
    from acl_validate.sweep.settings import Settings

# The flags that narrow or feed only some lists. On another list they would be passed over in silence.
_ONLY_FOR = {
    **dict.fromkeys(("backend", "op", "dtype", "layout"), ("ops", "cases")),
    **dict.fromkeys(("output", "mode", "negative", "max_cost", "cases", "model", "dim", "inputs"), ("cases",)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("ops", "backends", "datasets", "cases"))
    parser.add_argument("--json", action="store_true", help='an array of objects, each with a "name"')
    parser.add_argument("--output", metavar="FILE", help="write the cases as a case file: .csv, .json or .toml")
    parser.add_argument("--backend", metavar="B", help="the operators or cases of this backend's kernels")
    parser.add_argument(
        "--operators", "--ops", dest="ops", action="append", metavar="FILE", help="a Python file that defines operators"
    )
    options.add_selection(parser)
    options.add_sources(parser)


def main(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from acl_validate.core import strict_json

    for flag, lists in _ONLY_FOR.items():
        if getattr(args, flag) and args.what not in lists:
            raise UsageError(f"--{flag.replace('_', '-')} goes with {' or '.join(f'`list {what}`' for what in lists)}")
    # pyproject.toml says what to run. Its backend must not quietly narrow a list, nor its selection the operators.
    settings = replace(options.settings_of(args), backend=args.backend or "")
    if args.what == "ops":
        settings = replace(settings, op=args.op or (), dtype=args.dtype or (), layout=args.layout or ())
    if args.output:
        _write(settings, Path(args.output))
    elif args.json:
        print("[" + ",\n ".join(map(strict_json.dumps, _LISTS[args.what](settings))) + "]")
    elif args.what == "cases":
        for case in _cases(settings):
            print(case.id)
    else:
        from tabulate import tabulate

        from acl_validate.reporting.text import one_line

        rows = (
            {
                key: one_line(" ".join(value) if isinstance(value, list) else value)
                for key, value in row.items()
                if key != "dtypes"
            }
            for row in _LISTS[args.what](settings)
        )
        print(tabulate(list(rows), "keys", disable_numparse=True))
    return 0


def _write(settings: Settings, path: Path) -> None:
    from acl_validate.importers.case_file import write_cases

    if path.resolve() in (Path(file).resolve() for file in settings.cases):
        raise UsageError(f"--output {path} would replace the file that the cases come from; name another")
    if not (cases := list(_cases(settings, tensors=path.with_name(f"{path.stem}-tensors")))):
        raise UsageError(f"no case is selected, so {path} was not written")
    write_cases(cases, path)


def _manifest(settings: Settings) -> Manifest:
    """The backend's kernels; without one, kernels that can do everything."""
    from acl_validate.fixtures.suite import unrestricted
    from acl_validate.runner.targets import open_target
    from acl_validate.signatures.kernels.manifest import Manifest
    from acl_validate.signatures.registry import find_signature

    if settings.backend:
        with open_target(settings.backend, settings.ops) as target:
            return target.manifest
    kernels = tuple(unrestricted(find_signature(op)) for op in settings.selection().operators())
    return Manifest("", None, "", "either", kernels)


def _ops(settings: Settings) -> Iterator[dict[str, Any]]:
    from acl_validate.signatures.attributes import REQUIRED
    from acl_validate.signatures.nodes.signature import is_graph
    from acl_validate.signatures.registry import family_of, find_signature

    selection = settings.selection()
    offered = {
        kernel.op
        for kernel in _manifest(settings).kernels
        if set(kernel.dtypes).intersection(selection.dtype or kernel.dtypes)
        and set(kernel.runs_in()).intersection(selection.layout or kernel.runs_in())
    }
    for signature in (find_signature(name) for name in selection.operators() if name in offered):
        defaults = signature.defaults(1)
        yield {
            "name": signature.name,
            "family": family_of(signature.name) or ("graphs" if is_graph(signature.name) else "user"),
            "inputs": [name + "?" * item.optional for name, item in signature.inputs.items()],
            "attributes": [
                name if kind.default is REQUIRED else f"{name}={kind.text(defaults[name])}"
                for name, kind in signature.attributes.items()
            ],
            "dtypes": [*signature.dtypes],
        }


def _backends(settings: Settings) -> Iterator[dict[str, Any]]:
    from acl_validate.backends import catalog

    for name in catalog.bundled():
        missing = catalog.missing(name)
        about = missing or (catalog.package(name).__doc__ or "").partition("\n")[0]
        yield {"name": name, "available": missing is None, "about": about}
    for name, point in catalog.installed().items():
        yield {"name": name, "available": True, "about": f"installed, from {point.value}"}


def _datasets(settings: Settings) -> Iterator[dict[str, Any]]:
    from acl_validate import datasets

    for name, kind in sorted(datasets._named().items()):
        dataset = kind()
        yield {"name": name, "rows": len(dataset), "columns": [*dataset.names]}


def _cases(settings: Settings, tensors: Path | None = None) -> Iterator[Case]:
    from acl_validate.cli.sources import distinct, own_cases
    from acl_validate.reporting.text import one_line
    from acl_validate.sweep.selection import is_affordable, stock_cases

    selection = settings.selection()
    with own_cases(settings, tensors) as own:
        for gap in own.gaps:
            print(one_line(gap), file=sys.stderr)
        if own.cases is not None:
            found = selection.filter(own.cases)
        else:
            found = distinct(case for _, case in stock_cases(_manifest(settings), selection))
        yield from (case for case in found if is_affordable(case, settings.max_cost))


def _described_cases(settings: Settings) -> Iterator[dict[str, Any]]:
    for case in _cases(settings):
        fields = {
            name: getattr(case, name) for name in ("id", "op", "dtype", "layout", "shapes", "attrs", "data", "label")
        }
        yield {"name": case.id, **fields}


_LISTS = {"ops": _ops, "backends": _backends, "datasets": _datasets, "cases": _described_cases}
