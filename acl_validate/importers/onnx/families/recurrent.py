"""Recurrent layers. A node repeats one cell for each time step and direction.

Without values, the case is one time step. With them, each direction is one case, whose rows are all its time steps.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived, joined, stacked
from acl_validate.importers.onnx.nodes import Node, maps

_ACTIVATIONS = {"Tanh": "tanh", "Relu": "relu", "Sigmoid": "sigmoid", "Softplus": "softplus"}
_STATE_INPUTS = {"h": 5, "c": 6}


class Cell(NamedTuple):
    op: str
    states: Sequence[str]
    attrs: Mapping[str, Any]
    weights: Callable[[int], dict[str, Value | None]]  # of a direction


def unrolled(node: Node, cell: Cell) -> list[Value]:
    """The node's outputs: every hidden state, and then the last of each state."""
    node.get("output_sequence")  # before opset 7; the outputs say the same
    batch_first, direction = node.get("layout"), node.get("direction", "forward")
    x = node[0].transposed(1, 0, 2) if batch_first else node[0]
    backward = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    runs = []
    for position, is_backward in enumerate(backward):
        layer = Layer(cell.op, cell.weights(position), cell.attrs)
        first = {name: _first_state(node, _STATE_INPUTS[name], position, x) for name in cell.states}
        runs.append(_one_direction(node, layer, x, first, is_backward))
    every, *last = map(stacked, zip(*runs))
    if batch_first:
        return [every.transposed(2, 1, 0, 3), *(state.transposed(1, 0, 2) for state in last)]
    return [every.transposed(1, 0, 2, 3), *last]


def _first_state(node: Node, position: int, direction: int, x: Value) -> Value:
    given, size = node.optional(position), node.get("hidden_size") or node[2].shape[2]
    if given is None:
        return x.zeros(x.shape[1], size)
    return replace((given.transposed(1, 0, 2) if node.get("layout") else given).at(direction), constant=False)


def _one_direction(node: Node, layer: Layer, x: Value, states: dict[str, Value], is_backward: bool) -> list[Value]:
    steps, lengths = x.shape[0], node.optional(4)
    values = (x, lengths, *states.values(), *layer.inputs.values())
    if node.call.compute is None or any(value is not None and value.data is None for value in values):
        last = node.call(replace(layer, inputs={**layer.inputs, "x": x.at(0), **states}))
        return [Value(x.dtype, (steps, *last[0].shape)), *last]
    ends = np.full(x.shape[1], steps) if lengths is None or lengths.data is None else lengths.data
    given, hidden = [], {}
    for step in reversed(range(steps)) if is_backward else range(steps):
        given.append({"x": x.at(step), **states})
        new = node.call.aside(replace(layer, inputs={**layer.inputs, **given[-1]}))
        # Past the end of its sequence, a row keeps its state and gives zeros.
        within = Value("bool", (len(ends), 1), (step < ends)[:, None])
        states = {name: _where(within, value, states[name]) for name, value in zip(states, new)}
        hidden[step] = _where(within, new[0], new[0].number(0))
    rows = {name: joined([inputs[name] for inputs in given]) for name in given[0]}
    node.call.note(replace(layer, inputs={**layer.inputs, **rows}))
    return [stacked([hidden[step] for step in range(steps)]), *states.values()]


def _where(condition: Value, chosen: Value, other: Value) -> Value:
    def blended(one: Array, two: Array, mask: Array) -> Array:
        return np.where(mask, one, two)

    return derived(chosen.shape, blended, chosen, other, condition)


def summed_bias(node: Node, direction: int) -> Value | None:
    """ONNX has a bias for the input and one for the state."""
    both = node.optional(3)
    return both and derived((both.shape[1] // 2,), lambda data: data[direction].reshape(2, -1).sum(0), both)


def _weights(node: Node, direction: int) -> dict[str, Value | None]:
    weights, recurrent_weights = node[1].at(direction), node[2].at(direction)
    return {"weights": weights, "recurrent_weights": recurrent_weights, "bias": summed_bias(node, direction)}


@maps("RNN")
def _rnn(node: Node) -> list[Value]:
    names = set(node.get("activations"))
    need(len(names) == 1 and names <= _ACTIVATIONS.keys(), "rnn_cell does not have its activations")
    attrs = {"activation": _ACTIVATIONS[names.pop()]}
    return unrolled(node, Cell("rnn_cell", ["h"], attrs, lambda direction: _weights(node, direction)))


@maps("GRU")
def _gru(node: Node) -> list[Value]:
    usual = ["Sigmoid", "Tanh"]
    need(node.get("activations", usual) in (usual, usual * 2), "gru_cell does not have its activations")

    def weights(direction: int) -> dict[str, Value | None]:
        both = node.optional(3)
        halves = both and both.at(direction).reshaped(2, both.shape[1] // 2)
        return _weights(node, direction) | {"bias": halves and halves.at(0), "recurrent_bias": halves and halves.at(1)}

    attrs = {"gates": "zrn", "reset": "after" if node.get("linear_before_reset") else "before"}
    return unrolled(node, Cell("gru_cell", ["h"], attrs, weights))


def lstm_cell(node: Node, weights: Callable[[int], dict[str, Value | None]]) -> Cell:
    usual = ["Sigmoid", "Tanh", "Tanh"]
    need(node.get("activations", usual) in (usual, usual * 2), "lstm_cell does not have its activations")
    given = node.optional(7)

    def with_peephole(direction: int) -> dict[str, Value | None]:
        # ONNX's rows are input, output, forget.
        rows = given and given.at(direction).reshaped(3, given.shape[1] // 3)
        return weights(direction) | {"peephole": rows and derived(rows.shape, lambda data: data[[0, 2, 1]], rows)}

    attrs = {"gates": "iofg", "coupled": "forget" if node.get("input_forget") else "none"}
    return Cell("lstm_cell", ["h", "c"], attrs, with_peephole)


@maps("LSTM")
def _lstm(node: Node) -> list[Value]:
    return unrolled(node, lstm_cell(node, lambda direction: _weights(node, direction)))


@maps("com.microsoft.DynamicQuantizeLSTM")
def _quantized_lstm(node: Node) -> list[Value]:
    """A float LSTM on the same weights gives values to go on with."""

    def real(direction: int, codes: Value, scale: Value, zero_point: Value) -> Value:
        sources = (value.at(direction) for value in (scale, codes, zero_point))
        return derived(codes.shape[:0:-1], lambda s, q, z: ((q.astype(s.dtype) - z) * s).T, *sources)

    def weights(direction: int) -> dict[str, Value | None]:
        first, second = real(direction, node[1], node[8], node[9]), real(direction, node[2], node[10], node[11])
        return {"weights": first, "recurrent_weights": second, "bias": summed_bias(node, direction)}

    node.call.approximation = "no operator quantises an LSTM's state at each step"
    return unrolled(node, lstm_cell(node, weights))
