"""A graph of our operators as one LiteRT model, laid out as a converter would.

Our graphs are channel-first, and LiteRT's convolutions and pools are channel-last. A tensor stays channel-last
through the element-wise nodes that follow those, so that no TRANSPOSE parts the nodes that XNNPACK would fuse.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from acl_validate.backends.current_call import constants
from acl_validate.backends.graphs import GraphKernel, graph_in
from acl_validate.backends.litert.nodes import Decoded, Tensor, constant, node, plain
from acl_validate.backends.table import row_for
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import channels_last_shape
from acl_validate.signatures.nodes.wiring import Step
from acl_validate.signatures.registry import family_of, find_signature

if TYPE_CHECKING:
    from acl_validate.backends.litert.adapter import LiteRT

_ELEMENTWISE = ("unary", "elementwise", "binary")


class Placed(NamedTuple):
    tensor: Tensor
    channels_last: bool = False


class LiteRTGraphKernel(GraphKernel):
    def __init__(self, backend: "LiteRT") -> None:
        self._backend = backend

    def __call__(self, **arguments: Any) -> tuple[Array, ...]:
        wiring, inputs = graph_in(arguments)
        held = {*constants(), *wiring.numbers}
        given = {
            name: Placed(Tensor(plain(array.dtype), array.shape, array, constant=name in held))
            for name, array in {**inputs, **wiring.numbers}.items()
        }
        results = wiring.run(given, self._add)
        return tuple(self._backend.run([_laid_out(result, channels_last=False) for result in results]))

    def _add(self, step: Step, operands: dict[str, Placed]) -> list[Placed]:
        case = step.case
        if row := row_for(self._backend, case):
            moved = list(operands) if _stays_channels_last(step, operands) else []
        elif row := row_for(self._backend, replace(case, layout="NHWC")):
            moved = [name for name in operands if find_signature(case.op).inputs[name].moves]
        else:
            raise Unsupported(f"LiteRT has no form of the node {case.id}")
        tensors = {name: _laid_out(operand, channels_last=name in moved) for name, operand in operands.items()}
        available = {**case.attrs, **tensors, "dtype": case.dtype, "result": plain(case.outputs[0].dtype.storage)}
        found = row.function(**{name: available.get(name) for name in row.parameters})
        if isinstance(found, Decoded):
            raise Unsupported(f"LiteRT gives the results of {case.op} in another form")
        results = found if isinstance(found, tuple) else (found,)
        for result, output in zip(results, case.outputs):
            result.shape = channels_last_shape(output.shape) if moved else output.shape
        return [Placed(result, bool(moved)) for result in results]


def _stays_channels_last(step: Step, operands: dict[str, Placed]) -> bool:
    """Operands of another rank would no longer broadcast as they did, unless they are single numbers."""
    ranks = {len(operand.tensor.shape) for operand in operands.values()} - {0}
    any_moved = any(operand.channels_last for operand in operands.values())
    return any_moved and family_of(step.case.op) in _ELEMENTWISE and len(ranks) == 1


def _laid_out(operand: Placed, *, channels_last: bool) -> Tensor:
    tensor = operand.tensor
    if operand.channels_last == channels_last or len(tensor.shape) < 3:
        return tensor
    order = _order(len(tensor.shape), channels_last=channels_last)
    if tensor.data is not None:
        return tensor.holding(tensor.data.transpose(order).copy())
    transposed: Tensor = node("TRANSPOSE", [tensor, constant(order)], tensor.type)
    transposed.shape = tuple(tensor.shape[axis] for axis in order)
    return transposed


def _order(rank: int, *, channels_last: bool) -> list[int]:
    """The axes of a tensor in the other layout, in the order of this one."""
    return [0, *range(2, rank), 1] if channels_last else [0, rank - 1, *range(1, rank - 1)]
