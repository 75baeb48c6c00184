"""Logic on bits."""

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import INTEGERS, Array


@backend.kernel("bitwise_not", dtypes=INTEGERS)
def bitwise_not(x: Array) -> Array:
    return run("BitwiseNot", x)


def _define(logic: str) -> None:
    @backend.kernel(f"bitwise_{logic.lower()}", dtypes=INTEGERS)
    def kernel(x: Array, y: Array) -> Array:
        return run(f"Bitwise{logic}", x, y)


for _logic in ("And", "Or", "Xor"):
    _define(_logic)
