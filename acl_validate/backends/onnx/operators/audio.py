"""What speech models add: the short-time Fourier transform, the arc tangent for its phases, and the GRU."""

import numpy as np

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("stft", node="STFT")
def stft(graph: Graph, x: Value, window: Value | None, frame_length: int, frame_step: int, onesided: bool) -> Value:
    return graph.node("STFT", x, int64s(frame_step), window, int64s(frame_length), onesided=int(onesided))


@STANDARD.builder("atan", node="Atan")
def atan(graph: Graph, x: Value) -> Value:
    return graph.node("Atan", x)


@STANDARD.builder("gru_cell", node="GRU", only={"gates": ["zrn"]})
def gru_cell(
    graph: Graph,
    x: Value,
    h: Value,
    weights: Value,
    recurrent_weights: Value,
    bias: Value | None,
    recurrent_bias: Value | None,
    reset: str,
) -> Value:
    """A layer of one direction, over a sequence of one step."""
    zeros = np.zeros(weights.shape[0], x.dtype)
    halves = [half or graph.constant(zeros) for half in (bias, recurrent_bias)]
    if bias is None and recurrent_bias is None:
        both = None
    elif all(half.array is not None for half in halves):
        both = graph.constant(np.hstack([np.asarray(half.array) for half in halves]), "bias")
    else:
        both = graph.node("Concat", *halves, axis=0)
    given = (x, weights, recurrent_weights, both, None, h)
    inputs = (value and graph.reshape(value, (1, *value.shape)) for value in given)
    _, hidden = graph.nodes(
        "GRU", *inputs, outputs=2, hidden_size=h.shape[1], linear_before_reset=int(reset == "after")
    )
    return graph.reshape(hidden, h.shape)
