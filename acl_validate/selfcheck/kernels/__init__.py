"""Right and faulty kernels, one module for each family, written without the references.

Each module has a `backend = Seeded()`. A kernel takes a `variant` besides its usual arguments, and is registered
once for each right variant and each fault. So every fault is one small change to a kernel that is known to pass.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from acl_validate.backends.backend import Backend, Function
from acl_validate.signatures.registry import find_signature

KINDS = {
    "window": "window bounds, divisor, dilation, padding",
    "nan": "NaN lost, or lost in some positions",
    "bounds": "out-of-bounds access, crash, hang",
    "formula": "a formula that overflows or cancels",
    "sampling": "sampling coordinates",
    "narrow": "accumulator or type too narrow",
    "output": "output unwritten, read first, or cached",
    "attribute": "attribute ignored",
    "remainder": "vector or tile remainder; a fast path",
    "broadcast": "broadcasting",
    "rounding": "quantisation rounding",
    "strides": "strides",
    "in_place": "the output is an input's memory",
    "empty": "empty tensors",
    "deterministic": "other bits from the same inputs",
    "activation": "fused activation lost on one path",
    "start": "wrong start value for a maximum",
    "bitwise": "bitwise in place of logical",
    "layout": "packed data: the order of codes, their offset, or which scale is theirs",
}
RIGHT = "right"


class Seeded(Backend):
    """Its kernels are named `right/<variant>` and `<kind>/<variant>`."""

    def __init__(self) -> None:
        super().__init__("selfcheck")
        self.groups: list[list[int]] = []  # kernels that share a declaration, and so a suite

    def variants(
        self,
        op: str,
        *,
        right: Sequence[str] = ("plain",),
        faults: Mapping[str, Sequence[str]] | None = None,
        **options: Any,
    ) -> Callable[[Function], Function]:
        """`faults` lists variants by kind. `options` are those of `kernel`; `name` tells groups of one operator apart.

        A function that serves several operators may also take `op`.
        """
        assert right and (faults or {}).keys() <= KINDS.keys()
        suffix = f" ({options.pop('name')})" if "name" in options else ""

        def register(function: Function) -> Function:
            self.groups.append([])
            for kind, names in {RIGHT: right, **(faults or {})}.items():
                for variant in names:
                    self.groups[-1].append(len(self._kernels))
                    self.kernel(op, name=f"{kind}/{variant}{suffix}", **options)(_bind(function, op, variant))
            return function

        return register


def _bind(function: Callable[..., Any], op: str, variant: str) -> Callable[..., Any]:
    """Fix `op` and `variant`. A parameter that this operator does not have keeps its Python default."""
    parameters = inspect.signature(function).parameters
    fixed = {name: value for name, value in (("op", op), ("variant", variant)) if name in parameters}
    known = (*find_signature(op).columns, "out")
    kept = [p for p in parameters.values() if p.name not in fixed and (p.name in known or p.default is p.empty)]

    def kernel(**arguments: Any) -> Any:
        return function(**arguments, **fixed)

    kernel.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    return kernel
