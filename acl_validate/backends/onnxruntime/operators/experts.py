"""MoE and QMoE. On the CPU their gated form is SwiGLU, with the rows of both matrices interleaved in one."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.table import refuse_if
from acl_validate.backends.onnxruntime.operators import CONTRIB, OWN, SINGLE
from acl_validate.core.dtypes import Array

_LARGEST_CODE, _ZERO_POINT = 7, 8  # of 4 bits


def _interleaved(graph: Graph, gate: Value, up: Value) -> Value:
    experts, inner, *rest = gate.shape
    if gate.array is not None and up.array is not None:
        pairs = graph.constant(np.stack((gate.array, up.array), 2))
    else:
        pairs = graph.node("Concat", *(graph.node("Unsqueeze", part, int64s([2])) for part in (gate, up)), axis=2)
    return graph.reshape(pairs, (experts, 2 * inner, *rest))


def _in_four_bits(matrices: Value) -> tuple[Array, Array]:
    """Two codes to a byte, and a scale for each row. Only weights that lose nothing by this are taken."""
    refuse_if(matrices.array is None, "QMoE's weights are packed beforehand, so they must be constants")
    refuse_if(matrices.shape[-1] % 2, "rows of 4-bit codes need an even length")
    values = np.asarray(matrices.array, np.float64)
    scales = np.maximum(np.abs(values).max(-1, keepdims=True), np.finfo(np.float32).tiny) / _LARGEST_CODE
    codes = np.rint(values / scales)
    refuse_if((codes * scales != values).any(), "QMoE holds only weights of 4 bits, as under data=four_bit_weights")
    nibbles = (codes + _ZERO_POINT).astype(np.uint8)
    return nibbles[..., ::2] | nibbles[..., 1::2] << 4, scales[..., 0].astype(matrices.dtype)


def _define(node: str, dtypes: tuple[str, ...]) -> None:
    @OWN.builder("moe", name=node, dtypes=dtypes)
    def build(
        graph: Graph,
        x: Value,
        router_logits: Value,
        w_gate: Value,
        w_up: Value,
        w_down: Value,
        gate_bias: Value | None,
        up_bias: Value | None,
        down_bias: Value | None,
        top_k: int,
        renormalize: bool,
        alpha: float,
        limit: float,
        up_offset: float,
    ) -> Value:
        first, first_bias = _interleaved(graph, w_gate, w_up), None
        if gate_bias or up_bias:
            zeros = graph.constant(np.zeros(w_gate.shape[:2], x.dtype))
            first_bias = _interleaved(graph, gate_bias or zeros, up_bias or zeros)
        options: dict[str, Any] = {"k": top_k, "normalize_routing_weights": int(renormalize)}
        options |= {"activation_type": "swiglu", "swiglu_fusion": 1, "swiglu_limit": float(limit) or None}
        options |= {"activation_alpha": float(alpha), "activation_beta": float(up_offset)}
        layers: tuple[Any, ...] = first, first_bias, w_down, down_bias
        if node == "QMoE":
            layers = *_in_four_bits(first), first_bias, *_in_four_bits(w_down), down_bias
            options["expert_weight_bits"] = 4
        return graph.node(node, x, router_logits, *layers, domain=CONTRIB, **options).known_as(x.shape, x.dtype)


_define("MoE", ("float32",))
_define("QMoE", SINGLE)
