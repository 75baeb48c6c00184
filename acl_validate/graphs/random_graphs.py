"""Small graphs drawn at random, node by node: from nothing, or onward from a stock pattern or a near miss."""

import math
from contextlib import suppress
from typing import Any

from acl_validate.core.errors import InvalidCase
from acl_validate.core.shapes import Shape
from acl_validate.datasets.draw import Draw
from acl_validate.graphs.draft import Draft
from acl_validate.graphs.near_misses import near_misses
from acl_validate.graphs.patterns import PATTERNS, drafts
from acl_validate.signatures.nodes.node import Node, number_text
from acl_validate.signatures.nodes.wiring import Step, Wiring

_LENGTHS = (1, 2, 3, 4, 4, 4, 5, 8, 16, 19)
_MOST_ELEMENTS = 6000
_MOST_NEW_NODES = 6
_UNARY = ("relu", "relu6", "neg", "abs", "square", "sigmoid", "tanh", "gelu", "swish", "hard_swish", "erf", "floor")
_BINARY = ("add", "add", "sub", "mul", "mul", "div", "maximum", "minimum")
_NUMBERS = (0, 1, 1, -1, 2, 3, 0.5, -0.75)


def random_graph(d: Draw) -> dict[str, Any]:
    draft = _start(d)
    for _ in range(d.between(1 if draft.nodes else 2, _MOST_NEW_NODES // (2 if draft.nodes else 1))):
        with suppress(InvalidCase):
            draft = _Growth(d, draft).grown()
    if not draft.nodes:
        raise InvalidCase("no node fitted")
    return draft.row()


def _start(d: Draw) -> Draft:
    pattern = d.any(PATTERNS)
    if d.any((True, False)) and d.dtype.name in (pattern.dtypes or [d.dtype.name]):
        stock = d.any(drafts(pattern, d.dtype.name))
        draft = d.any([stock, *(changed for _, changed in near_misses(stock))])
        wiring = draft.wiring()
        if draft is not stock and any(_may_trap(wiring, step) for step in wiring.steps):
            raise InvalidCase("only the pattern itself keeps its integer divisors from 0")
        return draft
    shape = tuple(d.any(_LENGTHS) for _ in range(d.any((1, 2, 2, 3, 4, 4))))
    return Draft([], {"x0": shape}, d.dtype.name)


def _may_trap(wiring: Wiring, step: Step) -> bool:
    """Whether it may divide an integer by 0, which a right runtime may refuse or die of."""
    if step.case.op != "div" or step.case.outputs[0].dtype.kind == "float":
        return False
    return not wiring.numbers.get(step.operands["y"])


class _Growth:
    """Adds one node, which mostly reads the latest result."""

    def __init__(self, d: Draw, draft: Draft) -> None:
        self._d, self._draft = d, draft
        tensors = draft.wiring().tensors if draft.nodes else {}
        self._shapes = {name: t.shape for name, t in tensors.items() if t.dtype.name == draft.dtype} or draft.shapes
        names = list(self._shapes)
        self._x = d.any((names[-1], names[-1], names[-1], d.any(names)))
        self._shape = self._shapes[self._x]

    def grown(self) -> Draft:
        """Raises InvalidCase if the node that was drawn does not fit."""
        kinds = [self._unary, self._binary, self._binary]
        kinds += [self._move, self._along_an_axis, self._product] if self._shape else []
        kinds += [self._window] * 2 if len(self._shape) == 4 else []
        op, operands, attrs = self._d.any(kinds)()
        texts = {
            name: ",".join(map(str, value)) if isinstance(value, list) else str(value) for name, value in attrs.items()
        }
        draft = self._draft.with_node(len(self._draft.nodes), Node(op, (self._x, *operands), tuple(texts.items())))
        wiring = draft.wiring()
        step = wiring.steps[-1]
        is_too_large = math.prod(step.case.outputs[0].shape) > _MOST_ELEMENTS
        if is_too_large or _may_trap(wiring, step) or self._d.kernel.refusal_of_node(step.case):
            raise InvalidCase("the node is too large, may trap, or has no kernel")
        return draft

    def _input(self, shape: Shape, *, constant: bool = True) -> str:
        self._draft, name = self._draft.with_input(shape, constant=constant)
        return name

    def _unary(self) -> tuple[str, list[str], dict[str, Any]]:
        d = self._d
        low = d.any((-3, -1, 0, 1))
        clips: list[tuple[str, dict[str, Any]]] = [("clamp", {"low": low, "high": low + d.any((1, 6))})]
        clips.append(("leaky_relu", {"slope": d.any((0.25, 2))}))
        op, attrs = d.any([*clips, *((name, {}) for name in _UNARY)])
        return op, [], attrs

    def _binary(self) -> tuple[str, list[str], dict[str, Any]]:
        d, source = self._d, self._d.any(("number", "constant", "input", "earlier"))
        if source == "number":
            other = number_text(d.any(_NUMBERS))
        elif source == "earlier":
            other = d.any(list(self._shapes))
        else:
            shape = tuple(d.any((length, 1)) for length in self._shape[d.between(0, len(self._shape)) :])
            other = self._input(shape, constant=source == "constant")
        if source != "number" and d.any((True, False, False)):
            self._x, other = other, self._x
        return d.any(_BINARY), [other], {}

    def _move(self) -> tuple[str, list[str], dict[str, Any]]:
        d, shape = self._d, self._shape
        axis = d.between(0, len(shape) - 1)
        moves: list[tuple[str, list[str], dict[str, Any]]] = [
            ("permute", [], {"perm": sorted(range(len(shape)), key=lambda _: d.between(0, 99))}),
            ("reshape", [], {"shape": sorted(shape, key=lambda _: d.between(0, 99))}),
            ("flatten", [], {"axis": axis}),
            ("unsqueeze", [], {"axes": axis}),
            ("concat", [d.any(list(self._shapes))], {"axis": axis}),
            ("reverse", [], {"axes": axis}),
            (
                "slice",
                [],
                {"start": [d.between(0, length - 1) for length in shape], "stop": list(shape), "step": d.any((1, 2))},
            ),
            ("pad", [], {"pads": "x".join(f"{d.any((0, 0, 1))},{d.any((0, 0, 2))}" for _ in shape)}),
        ]
        return d.any([moves[0], *moves])

    def _along_an_axis(self) -> tuple[str, list[str], dict[str, Any]]:
        d = self._d
        axis = d.between(-len(self._shape), len(self._shape) - 1)
        op = d.any(("reduce_sum", "reduce_mean", "reduce_max", "softmax", "log_softmax", "layer_norm"))
        if op == "layer_norm":
            return op, [self._input(self._shape[axis:])], {"axis": axis}
        return op, [], {"axes": axis, "keepdims": d.any((True, False))} if op.startswith("reduce") else {"axis": axis}

    def _product(self) -> tuple[str, list[str], dict[str, Any]]:
        shape = (self._shape[-1], self._d.any(_LENGTHS))
        return "matmul", [self._input(shape, constant=self._d.any((True, True, False)))], {}

    def _window(self) -> tuple[str, list[str], dict[str, Any]]:
        d, channels = self._d, self._shape[1]
        op, side = d.any(("conv", "conv", "max_pool", "avg_pool", "batch_norm")), d.any((1, 2, 3))
        window = {"stride": d.any((1, 1, 2)), "pads": d.any((0, side // 2))}
        if op == "batch_norm":
            return op, [self._input((channels,)) for _ in range(4)], {}
        if op == "conv":
            filters = d.any(_LENGTHS)
            bias = [self._input((filters,))] if d.any((True, False)) else []
            return op, [self._input((filters, channels, side, side)), *bias], window
        return op, [], {"kernel": side, **window}
