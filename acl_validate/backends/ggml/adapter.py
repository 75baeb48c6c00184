"""The backend: `ggml`, or `ggml:PATH` for a build of your own. With `plain`, weights are never repacked."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from acl_validate.backends.backend import Backend
from acl_validate.backends.ggml import installation
from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.library import Library
from acl_validate.backends.ggml.table import rows


def make(options: Sequence[str]) -> Backend:
    library, repack = Library(installation.find(options)), "plain" not in options
    backend = Backend("ggml", version=library.version())
    backend.settings |= {"features": " ".join(library.features()) or "none", "repacking": "on" if repack else "off"}
    for op, function, declared in rows():
        only = dict(declared.get("only", {}))
        if "format" in only:
            only["format"] = list(filter(library.has_format, only["format"]))
        backend.kernel(op, **{**declared, "only": only})(_with_graph(function, library, repack))
    return backend


def _with_graph(function: Callable[..., Any], library: Library, repack: bool) -> Callable[..., Any]:
    def kernel(**arguments: Any) -> Any:
        with Graph(library, repack=repack) as graph:
            return function(graph, **arguments)

    parameters = list(inspect.signature(function).parameters.values())
    kernel.__signature__ = inspect.Signature(parameters[1:])  # type: ignore[attr-defined]
    return kernel
