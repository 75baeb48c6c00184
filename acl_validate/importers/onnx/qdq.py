"""Quantised layers in the QDQ form: a float node between DequantizeLinear and QuantizeLinear."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.importers.layers.layer import Layer, Unmapped, need
from acl_validate.importers.layers.values import Value, derived
from acl_validate.importers.onnx.nodes import Node, layer_of
from acl_validate.importers.onnx.protos import node_of
from acl_validate.importers.onnx.quantization import quantization_at, quantized_input
from acl_validate.signatures.registry import find_signature

_BIASED = ("Conv", "ConvTranspose", "Gemm")


class Pairs:
    """Finds them in one graph. `scope` is read as the walk fills it."""

    def __init__(self, graph: Any, scope: Mapping[str, Value | None], opsets: Mapping[str, int]) -> None:
        self._scope, self._opsets = scope, opsets
        self._sources = {n.output[0]: n for n in graph.node if n.op_type == "DequantizeLinear" and n.output}
        self._readers: defaultdict[str, list[Any]] = defaultdict(list)
        for proto in graph.node:
            for name in proto.input:
                self._readers[name].append(proto)
        for item in graph.output:
            self._readers[item.name].append(None)

    def quantized(self, proto: Any, inputs: Sequence[Value | None]) -> Layer | None:
        """The node as a quantised layer. None if it is not within a pair, or its operator has no such form."""
        if not proto.input or proto.input[0] not in self._sources:
            return None
        try:
            codes = [self._codes(name) if name in self._sources else v for name, v in zip(proto.input, inputs)]
            if proto.op_type in _BIASED and len(codes) == 3 and (bias := inputs[2]) and bias.constant:
                codes[2] = _bias_codes(bias, codes[0], codes[1])
            node, after, fused = node_of(proto, codes, self._opsets), self._reader(proto), {}
            if after.op_type in ("Relu", "Clip"):
                fused, after = _activation(self._node(after)), self._reader(after)
            need(after.op_type == "QuantizeLinear", "the result stays a float")
            last = self._node(after)
            need(last.optional(2) is not None or len(after.input) < 3 or not after.input[2], "no zero point yet")
            node.quantization = quantization_at(last, 1, last.get("output_dtype") or "uint8")
            layer = layer_of(node)
            need(not fused or "activation" in find_signature(layer.op).attributes, "nothing can be fused into it")
            layer = replace(layer, attrs={**layer.attrs, **fused})
            layer.case()
        except Unmapped:
            return None
        return layer

    def codes_read(self, proto: Any) -> list[str]:
        """The tensors that `quantized` reads from before the node's own inputs."""
        return [name for read in proto.input if read in self._sources for name in self._sources[read].input if name]

    def _node(self, proto: Any) -> Node:
        return node_of(proto, [self._scope.get(name) if name else None for name in proto.input], self._opsets)

    def _codes(self, name: str) -> Value:
        source = self._node(self._sources[name])
        need(not source.get("block_size"), "scales for each block")
        # A bias is plain int32, in units that follow from the other scales.
        return source[0] if source[0].dtype == "int32" else quantized_input(source, 0, source.get("axis", 1))

    def _reader(self, proto: Any) -> Any:
        readers = self._readers[proto.output[0]]
        need(len(readers) == 1 and readers[0] is not None, "the float result is used as well")
        return readers[0]


def _bias_codes(bias: Value, x: Value | None, weights: Value | None) -> Value:
    """In units of the product of the two scales. A runtime does the same to a bias that was left as floats."""
    if x is None or weights is None or x.quantization is None or weights.quantization is None:
        raise Unmapped("an operand is not quantised")
    unit = np.multiply(x.quantization.scale, weights.quantization.scale)
    need(bias.shape[-1:] == unit.shape or unit.size == 1, "its bias is not one for each channel")
    int32 = DTYPES["int32"]

    def codes(real: Array) -> Array:
        return np.clip(np.nan_to_num(np.rint(real / unit)), int32.min, int32.max).reshape(real.shape)

    return derived(bias.shape, codes, bias).cast("int32")


def _activation(node: Node) -> dict[str, Any]:
    if node.op_type == "Relu":
        return {"activation": "relu"}
    limits = node.number("min", 1), node.number("max", 2)
    need(None not in limits, "a limit is open, or not known yet")
    return {"activation": "relu6"} if limits == (0, 6) else {"activation": "clamp", "activation_args": limits}
