"""`run_module`: a backend on each layer of a torch module."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from acl_validate.backends.backend import Backend
from acl_validate.core.case import Capture, Case
from acl_validate.core.limits import Limits
from acl_validate.importers.case_file import write_cases
from acl_validate.importers.layers.coverage import Coverage, ModelCases
from acl_validate.importers.layers.tensor_folder import TensorFolder
from acl_validate.reporting.screen import render
from acl_validate.reporting.summary import Summary
from acl_validate.sweep.settings import Settings
from acl_validate.sweep.store import FolderFlags, fresh_folder
from acl_validate.sweep.sweep import Sweep

_CASE_FILE, _TENSORS = "layers.json", "layers-tensors"


def run_module(
    module: Any,
    inputs: Any,
    *,
    backend: str | Backend,
    out: str | os.PathLike[str] | None = None,
    known: Sequence[str | os.PathLike[str]] = (),
    strict: bool = False,
    in_process: bool = False,
) -> Summary:
    """Judge the backend on each layer of a `torch.nn.Module`, with its real weights and the activations of `inputs`.

    `inputs` is a tensor, a tuple of arguments or a dict of them. The report is printed; or if the run fails, it is the
    message of an AssertionError. The folder `out` gets the results, and the tensors of the layers that failed.
    """
    __tracebackhide__ = True
    name = backend if isinstance(backend, str) else backend.name
    settings = Settings(name, known=list(map(str, known)), strict=strict, in_process=in_process, overwrite=True)
    with tempfile.TemporaryDirectory(prefix="acl-validate-") as tensors:
        model, title = _layers(module, inputs, Path(tensors), settings.limits), type(module).__name__
        folder = Path(out) if out is not None else fresh_folder(name)
        # Repro commands then name that case file.
        settings = replace(settings, out=str(folder), cases=[str(folder / _CASE_FILE)])
        given = None if isinstance(backend, str) else backend
        flags = FolderFlags("`out`", "another `out`")
        with Sweep(settings, model.cases, model.gaps(title), flags, [model.nodes(title)], backend=given) as sweep:
            sweep.run_here()
            summary = sweep.finish()
        failed = {result.id for _, result in summary.results() if result.failed or result.status == "known"}
        _keep([case for case in model.cases if case.id in failed], folder)
    report = f"{render(summary).rstrip()}\nresults: {folder}"
    if summary.exit_code():
        raise AssertionError(report)
    print(report)
    return summary


def _layers(module: Any, inputs: Any, tensors: Path, limits: Limits) -> ModelCases:
    from acl_validate.importers.torch.module import steps_of_module

    coverage = Coverage(TensorFolder(tensors))
    coverage.add(steps_of_module(module, inputs, limits))
    return coverage.finish()


def _keep(cases: Sequence[Case], folder: Path) -> None:
    """As a case file with its tensors."""

    def copied(capture: Capture) -> Capture:
        (folder / _TENSORS).mkdir(exist_ok=True)
        return capture._replace(path=str(Path(shutil.copy(capture.path, folder / _TENSORS)).resolve()))

    if cases:
        moved = (replace(case, captures={name: copied(item) for name, item in case.captures.items()}) for case in cases)
        write_cases(moved, folder / _CASE_FILE)
