"""`blame_module`: `blame` for a torch module."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acl_validate.backends.backend import Backend, require_torch
from acl_validate.backends.loading import load
from acl_validate.core.blame import Blame
from acl_validate.diagnosis.blame.search import search
from acl_validate.importers.blaming import new_blame
from acl_validate.importers.layers.one_by_one import judge_layers
from acl_validate.reporting.blame import blame_text, write_blame
from acl_validate.sweep.job import Job
from acl_validate.sweep.settings import Settings
from acl_validate.sweep.store import fresh_folder


def blame_module(
    module: Any,
    inputs: Any,
    *,
    backend: str | Backend,
    out: str | os.PathLike[str] | None = None,
    known: Sequence[str | os.PathLike[str]] = (),
    in_process: bool = False,
) -> Blame:
    """Name the nodes of a `torch.nn.Module` that the backend gets wrong on `inputs`.

    The arguments are those of `run_module`. The report is printed; or if a node is at fault, it is the message of an
    AssertionError.
    """
    __tracebackhide__ = True
    require_torch("blame_module")
    from acl_validate.backends.torch.generic import TorchBackend
    from acl_validate.importers.torch.module import steps_of_module
    from acl_validate.importers.torch.network import TorchNetwork

    name = backend if isinstance(backend, str) else backend.name
    if isinstance(backend, str) and backend.partition(":")[0] == "torch":
        backend = load(backend)
    settings = Settings(name, known=list(map(str, known)), in_process=in_process or isinstance(backend, TorchBackend))
    runner = Job.of(settings).start(None if isinstance(backend, str) else backend)
    with runner.target as target:
        blame = new_blame(type(module).__name__, runner)
        if isinstance(backend, TorchBackend):
            search(TorchNetwork(module, inputs, backend, settings.limits), target.manifest, blame)
        else:
            judge_layers(steps_of_module(module, inputs, settings.limits), runner, blame)
    page = write_blame(blame, Path(out) if out is not None else fresh_folder(f"blame-{blame.model}"))
    report = f"{blame_text(blame)}\nreport: {page}"
    if not blame.passed:
        raise AssertionError(report)
    print(report)
    return blame
