"""The two kernels of a Mamba layer. ggml has the steps outermost, so the tensors are transposed on the way."""

import numpy as np

from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.table import SINGLE, implements
from acl_validate.core.dtypes import Array


@implements("causal_conv1d", dtypes=SINGLE)
def causal_conv1d(
    graph: Graph, x: Array, weights: Array, bias: Array | None, state: Array | None, activation: str
) -> Array:
    batch, channels, length = x.shape
    earlier = np.zeros((batch, channels, weights.shape[1] - 1), x.dtype) if state is None else state
    y = graph.ssm_conv(graph.tensor(np.concatenate((earlier, x), axis=2)), graph.tensor(weights))
    y = y if bias is None else graph.add(y, graph.tensor(bias))
    return graph.run(graph.silu(y) if activation == "silu" else y, (batch, length, channels)).swapaxes(1, 2)


@implements("selective_scan", dtypes=SINGLE, only={"delta_softplus": [True]})
def selective_scan(
    graph: Graph, x: Array, delta: Array, a: Array, b: Array, c: Array, state: Array | None, return_state: bool
) -> Array | tuple[Array, Array]:
    """Each channel is a head of one feature, as in Mamba-1. The result holds y, and after it the last states."""
    batch, channels, length = x.shape
    first = np.zeros((batch, *a.shape), np.float32) if state is None else state
    by_step = x.swapaxes(1, 2)[..., None], delta.swapaxes(1, 2), a, np.moveaxis(b, 3, 1), np.moveaxis(c, 3, 1)
    inputs = map(graph.tensor, (first[:, :, None], *by_step, np.arange(batch, dtype=np.int32)))
    y, last = np.split(graph.run(graph.ssm_scan(*inputs), (x.size + first.size,)), [x.size])
    y = y.reshape(batch, length, channels).swapaxes(1, 2)
    return (y, last.reshape(first.shape)) if return_state else y
