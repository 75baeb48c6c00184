"""Functions of one element, arithmetic, gated activations and conversions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.backends.current_call import output_shapes
from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.library import Pointer
from acl_validate.backends.ggml.table import FLOATS, HALVES, RANKS, SINGLE, implements
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported


def _function(name: str) -> Callable[..., Array]:
    def kernel(graph: Graph, x: Array) -> Array:
        return graph.run(getattr(graph, name)(graph.tensor(x)), x.shape, x.dtype)

    return kernel


_SAME_NAMES = ("abs", "neg", "tanh", "elu", "relu", "sigmoid", "exp", "sqrt", "log", "sin", "cos", "floor", "ceil")
_OTHER_NAMES = {"sign": "sgn", "square": "sqr", "hard_swish": "hardswish", "hard_sigmoid": "hardsigmoid"}
for _op in (*_SAME_NAMES, *_OTHER_NAMES, "softplus"):
    implements(_op, dtypes=FLOATS, only=RANKS)(_function(_OTHER_NAMES.get(_op, _op)))
implements("round", dtypes=FLOATS, only=RANKS | {"ties": ["away"]})(_function("round"))
implements("swish", dtypes=HALVES, only=RANKS)(_function("silu"))


@implements("gelu", dtypes=HALVES, only=RANKS)
def gelu(graph: Graph, x: Array, approximate: str) -> Array:
    return _function("gelu" if approximate == "tanh" else "gelu_erf")(graph, x)


@implements("leaky_relu", dtypes=HALVES, only=RANKS)
def leaky_relu(graph: Graph, x: Array, slope: float) -> Array:
    return graph.run(graph.leaky_relu(graph.tensor(x), slope, False), x.shape, x.dtype)


@implements("clamp", dtypes=HALVES, only=RANKS)
def clamp(graph: Graph, x: Array, low: float, high: float) -> Array:
    return graph.run(graph.clamp(graph.tensor(x), low, high), x.shape, x.dtype)


@implements("linear", dtypes=SINGLE, only=RANKS)
def linear(graph: Graph, x: Array, a: float, b: float) -> Array:
    return graph.run(graph.scale_bias(graph.tensor(x), a, b), x.shape)


def _arithmetic(name: str) -> Callable[..., Array]:
    def kernel(graph: Graph, x: Array, y: Array) -> Array:
        shape = np.broadcast_shapes(x.shape, y.shape)
        if np.prod(shape) != x.size:
            raise Unsupported("ggml broadcasts only the second operand")
        return graph.run(getattr(graph, name)(graph.tensor(x), graph.tensor(y)), shape, x.dtype)

    return kernel


for _op in ("add", "sub", "mul", "div"):
    implements(_op, dtypes=FLOATS, only=RANKS)(_arithmetic(_op))


@implements("cast", dtypes=FLOATS, only=RANKS | {"to": FLOATS})
def cast(graph: Graph, x: Array, to: str) -> Array:
    return graph.run(graph.converted(graph.tensor(x), to), x.shape, to)


_GATED: dict[str, Any] = {"dtypes": HALVES, "only": RANKS | {"split": ("gate_first", "up_first")}}


def _gated(graph: Graph, name: str, gate: Array, up: Array | None, split: str) -> Array:
    result: Pointer
    if up is not None:
        result = getattr(graph, f"{name}_split")(graph.tensor(gate), graph.tensor(up))
    else:
        result = getattr(graph, name if split == "gate_first" else f"{name}_swapped")(graph.tensor(gate))
    return graph.run(result, output_shapes()[0], gate.dtype)


@implements("swiglu", **_GATED)
def swiglu(graph: Graph, gate: Array, up: Array | None, split: str) -> Array:
    return _gated(graph, "swiglu", gate, up, split)


@implements("swiglu", dtypes=SINGLE, only=RANKS | {"up_offset": [1.0], "limit": [7.0, 2.0]}, name="swiglu_oai")
def clamped_swiglu(graph: Graph, gate: Array, up: Array | None, alpha: float, limit: float) -> Array:
    if up is None:
        raise Unsupported("ggml_swiglu_oai takes two tensors")
    return graph.run(graph.swiglu_oai(graph.tensor(gate), graph.tensor(up), alpha, limit), gate.shape)


@implements("geglu", **_GATED)
def geglu(graph: Graph, gate: Array, up: Array | None, split: str, approximate: str) -> Array:
    return _gated(graph, "geglu" if approximate == "tanh" else "geglu_erf", gate, up, split)


@implements("reglu", **_GATED)
def reglu(graph: Graph, gate: Array, up: Array | None, split: str) -> Array:
    return _gated(graph, "reglu", gate, up, split)
