"""What ggml does along the last axis: norms, softmax, sums and choices. And products and look-ups of plain floats."""

from typing import Any

import numpy as np

from acl_validate.backends.current_call import output_shapes
from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.library import Pointer
from acl_validate.backends.ggml.table import FLOATS, RANKS, SINGLE, implements
from acl_validate.core.dtypes import Array

_ALONG_ROWS: dict[str, Any] = {"dtypes": SINGLE, "only": RANKS}


def _affine(graph: Graph, normalised: Pointer, scale: Array | None, bias: Array | None = None) -> Pointer:
    """As llama.cpp builds it, so that a build that fuses these nodes does."""
    scaled = normalised if scale is None else graph.mul(normalised, graph.tensor(scale))
    return scaled if bias is None else graph.add(scaled, graph.as_float32(bias))


@implements("rms_norm", **_ALONG_ROWS)
def rms_norm(graph: Graph, x: Array, scale: Array | None, epsilon: float) -> Array:
    return graph.run(_affine(graph, graph.rms_norm(graph.tensor(x), epsilon), scale), x.shape)


@implements("add_rms_norm", **_ALONG_ROWS)
def add_rms_norm(graph: Graph, x: Array, residual: Array, scale: Array | None, epsilon: float) -> tuple[Array, Array]:
    total = graph.add(graph.tensor(x), graph.tensor(residual))
    normalised = graph.run(_affine(graph, graph.rms_norm(total, epsilon), scale), x.shape)
    return normalised, graph.read(total, x.shape, "float32")


@implements("layer_norm", **_ALONG_ROWS)
def layer_norm(graph: Graph, x: Array, scale: Array | None, bias: Array | None, epsilon: float) -> Array:
    return graph.run(_affine(graph, graph.norm(graph.tensor(x), epsilon), scale, bias), x.shape)


@implements("l2_normalize", dtypes=SINGLE, only=RANKS | {"epsilon_mode": ["max_norm"]})
def l2_normalize(graph: Graph, x: Array, epsilon: float) -> Array:
    return graph.run(graph.l2_norm(graph.tensor(x), epsilon), x.shape)


@implements("group_norm", dtypes=SINGLE, only={"rank": [4]})
def group_norm(graph: Graph, x: Array, groups: int, epsilon: float) -> Array:
    return graph.run(graph.group_norm(graph.tensor(x), groups, epsilon), x.shape)


@implements("softmax", **_ALONG_ROWS)
def softmax(graph: Graph, x: Array, beta: float) -> Array:
    return graph.run(graph.soft_max_ext(graph.tensor(x), None, beta, 0.0), x.shape)


@implements("reduce_sum", dtypes=SINGLE, only=RANKS | {"axes": [(-1,)]})
def reduce_sum(graph: Graph, x: Array, keepdims: bool) -> Array:
    return graph.run(graph.sum_rows(graph.tensor(x)), *output_shapes())


@implements("reduce_mean", dtypes=SINGLE, only=RANKS | {"axes": [(-1,)]})
def reduce_mean(graph: Graph, x: Array, keepdims: bool) -> Array:
    return graph.run(graph.mean(graph.tensor(x)), *output_shapes())


@implements("cumsum", **_ALONG_ROWS)
def cumsum(graph: Graph, x: Array) -> Array:
    return graph.run(graph.cumsum(graph.tensor(x)), x.shape)


@implements("argmax", dtypes=SINGLE, only={"rank": [1, 2], "ties": ["last"], "index_dtype": ["int32"]})
def argmax(graph: Graph, x: Array, keepdims: bool) -> Array:
    return graph.run(graph.argmax(graph.tensor(x)), output_shapes()[0], "int32")


@implements("top_k", **_ALONG_ROWS)
def top_k(graph: Graph, x: Array, k: int, ordered: bool) -> tuple[Array, Array]:
    """ggml gives only the positions."""
    chosen = graph.cont(graph.argsort_top_k(graph.tensor(x), k)) if ordered else graph.top_k(graph.tensor(x), k)
    positions = graph.run(chosen, (*x.shape[:-1], k), "int32").astype(np.int64)
    return np.take_along_axis(x, positions, -1), positions


@implements("fully_connected", dtypes=FLOATS, only=RANKS)
def fully_connected(graph: Graph, x: Array, weights: Array, bias: Array | None) -> Array:
    """ggml's activations and results are float32. It rounds the activations to the type of the weights."""
    product = _affine(graph, graph.mul_mat(graph.tensor(weights), graph.as_float32(x)), None, bias)
    return graph.run(graph.converted(product, str(x.dtype)), output_shapes()[0], x.dtype)


@implements("gather", dtypes=FLOATS, only={"rank": [2], "indices_dtype": ["int32"]})
def gather(graph: Graph, x: Array, indices: Array) -> Array:
    rows = graph.get_rows(graph.tensor(x), graph.tensor(indices.ravel()))
    return graph.run(graph.converted(rows, str(x.dtype)), output_shapes()[0], x.dtype)
