"""GGUF's block formats. Before a product ggml quantises the activations, in blocks as long as the weights'."""

import ctypes

import numpy as np

from acl_validate.backends.current_call import output_shapes
from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.library import Pointer
from acl_validate.backends.ggml.table import SINGLE, implements
from acl_validate.core.dtypes import Array

_BY_ACTIVATIONS = {
    "int8/32": ("q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "iq4_nl", "mxfp4", "nvfp4"),
    "int8/256": ("q2_k", "q3_k", "q4_k", "q5_k", "q6_k"),
}
_EVERY_FORMAT = {"format": [name for names in _BY_ACTIVATIONS.values() for name in names]}


def product(graph: Graph, a: Array, weights: Array, format: str) -> Array:
    rows = graph.tensor(a)
    result = graph.with_weights(weights, format, lambda matrix: graph.mul_mat(matrix, rows))
    return graph.run(result, (*a.shape[:-1], len(weights)))


def indexed_product(graph: Graph, a: Array, weights: Array, indices: Array, format: str) -> Array:
    rows, chosen = graph.tensor(a[:, None]), graph.tensor(indices)
    result = graph.with_weights(weights, format, lambda matrices: graph.mul_mat_id(matrices, rows, chosen))
    return graph.run(result, (*indices.shape, weights.shape[1]))


for _precision, _formats in _BY_ACTIVATIONS.items():
    for _op, _function in (("block_matmul", product), ("block_indexed_matmul", indexed_product)):
        implements(_op, dtypes=SINGLE, only={"format": _formats}, input_precision=_precision, name=_precision)(
            _function
        )


@implements("block_dequantize", dtypes=SINGLE, only=_EVERY_FORMAT)
def dequantize(graph: Graph, weights: Array, format: str) -> Array:
    return graph.run(graph.converted(graph.tensor(weights, format), "float32"), *output_shapes())


@implements("block_gather", dtypes=SINGLE, only=_EVERY_FORMAT | {"indices_dtype": ["int32"]})
def gather(graph: Graph, weights: Array, indices: Array, format: str) -> Array:
    return graph.run(graph.get_rows(graph.tensor(weights, format), graph.tensor(indices.ravel())), *output_shapes())


@implements("block_quantize", dtypes=SINGLE, only=_EVERY_FORMAT, name="cast")
def quantize_in_a_graph(graph: Graph, x: Array, format: str, out: Array) -> None:
    """As for a KV cache."""
    out[...] = graph.run(graph.converted(graph.tensor(x), format), out.shape, "uint8")


@implements("block_quantize", dtypes=SINGLE, only=_EVERY_FORMAT, name="quantize_chunk")
def quantize_for_a_file(graph: Graph, x: Array, format: str, out: Array) -> None:
    """As llama-quantize does, without an importance matrix."""
    library, (rows, depth) = graph.library, map(np.int64, x.shape)
    places = Pointer(x.ctypes.data), Pointer(out.ctypes.data)
    library.call(
        "quantize_chunk", library.type_of(format), *places, np.int64(0), rows, depth, None, returns=ctypes.c_size_t
    )
