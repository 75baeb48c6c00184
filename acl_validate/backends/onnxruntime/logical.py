"""Logic. The runtime takes only booleans."""

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import Array


@backend.kernel("logical_not", dtypes=["bool"])
def logical_not(x: Array) -> Array:
    return run("Not", x)


def _define(node: str) -> None:
    @backend.kernel(f"logical_{node.lower()}", dtypes=["bool"])
    def kernel(x: Array, y: Array) -> Array:
        return run(node, x, y)


for _node in ("And", "Or", "Xor"):
    _define(_node)
