"""The backend: `ggml`, or `ggml:PATH` for a build of your own. With `plain`, weights are never repacked."""

from collections.abc import Mapping, Sequence
from typing import Any

from acl_validate.backends.backend import Backend
from acl_validate.backends.ggml import installation
from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.library import Library
from acl_validate.backends.ggml.table import TABLE
from acl_validate.backends.table import Row, RowKernel


def make(options: Sequence[str]) -> Backend:
    library, repack = Library(installation.find(options)), "plain" not in options
    backend = Backend("ggml", version=library.version())
    backend.settings |= {"features": " ".join(library.features()) or "none", "repacking": "on" if repack else "off"}

    def call(row: Row, arguments: Mapping[str, Any]) -> Any:
        with Graph(library, repack=repack) as graph:
            return row.function(graph, **arguments)

    for row in TABLE.rows():
        only = dict(row.options.get("only", {}))
        if "format" in only:
            only["format"] = list(filter(library.has_format, only["format"]))
        backend.kernel(row.op, **{**row.options, "only": only})(RowKernel(row, call, row.parameters[1:]))
    return backend
