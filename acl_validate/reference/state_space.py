"""The causal convolution and the selective scan of a Mamba layer."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.activations import activate
from acl_validate.reference.arithmetic.gates import opened

Result = Array | tuple[Array, Array]

_SPAN = 1 << 18  # states that are held at once, over all steps


def causal_conv1d(
    x: Array, weights: Array, bias: Array | None, state: Array | None, activation: str, return_state: bool
) -> Result:
    """y[n, c, t] = activation(bias[c] + the sum over j of weights[c, j] x[n, c, t - (K - 1) + j]), for K taps.

    The K - 1 inputs before the first are `state`, the oldest first, or else zeros. `return_state` adds the output of
    the last K - 1 inputs, which is the state for the next call.
    """
    history = with_history(x, state, weights.shape[1])
    y = convolved(history, weights)
    y = y if bias is None else y + bias[:, None]
    y = opened(y, "silu") if activation == "silu" else y
    return (y, history[..., x.shape[2] :]) if return_state else y


def with_history(x: Array, state: Array | None, taps: int) -> Array:
    return np.concatenate((np.zeros((*x.shape[:2], taps - 1)) if state is None else state, x), axis=2)


def convolved(history: Array, weights: Array) -> Array:
    return np.einsum("nctj,cj->nct", sliding_window_view(history, weights.shape[1], axis=2), weights)


def selective_scan(
    x: Array,
    delta: Array,
    a: Array,
    b: Array,
    c: Array,
    d: Array | None,
    z: Array | None,
    delta_bias: Array | None,
    state: Array | None,
    delta_softplus: bool,
    return_state: bool,
) -> Result:
    """Each channel has S states h, which start as `state` or as zeros. Step t makes h = exp(dt a) h + dt b[t] x[t], and
    gives y[t] = (the sum of c[t] h, plus d x[t]) silu(z[t]).

    dt is delta[t] + delta_bias, or its softplus if `delta_softplus`. x, delta and z are (N, C, L), and a is (C, S).
    b and c are (N, G, S, L), and channel i reads group i // (C/G). `return_state` adds the last h, (N, C, S).
    """
    dt = step_sizes(delta, delta_bias, delta_softplus)
    y, last = np.empty(x.shape), np.zeros((len(x), *a.shape)) if state is None else state
    for span in spans(x, a):
        dt_now = by_step(dt, span)
        states = recurrence(np.exp(dt_now * a), dt_now * by_step(x, span) * of_channels(b, x, span), last)
        y[..., span], last = read_out(states, of_channels(c, x, span)), states[-1]
    y = y if d is None else y + d[:, None] * x
    y = y if z is None else y * opened(z, "silu")
    return (y, last) if return_state else y


def step_sizes(delta: Array, delta_bias: Array | None, delta_softplus: bool) -> Array:
    dt = delta if delta_bias is None else delta + delta_bias[:, None]
    return activate(dt, "softplus", ()) if delta_softplus else dt


def spans(x: Array, a: Array) -> Iterator[slice]:
    """Runs of steps whose states are few enough to hold."""
    steps = max(_SPAN // (len(x) * a.size), 1)
    return (slice(start, start + steps) for start in range(0, x.shape[2], steps))


def by_step(sequences: Array, span: slice) -> Array:
    """(N, C, L) as (steps, N, C, 1)."""
    return np.moveaxis(sequences[..., span], 2, 0)[..., None]


def of_channels(grouped: Array, x: Array, span: slice) -> Array:
    """b or c as (steps, N, C, S)."""
    return np.repeat(np.moveaxis(grouped[..., span], 3, 0), x.shape[1] // grouped.shape[1], axis=2)


def recurrence(decays: Array, inputs: Array, first: Array) -> Array:
    """Every h of h = decay h + input, along axis 0. Steps are joined in pairs, which halves the problem."""
    states = np.empty(inputs.shape)
    states[0] = decays[0] * first + inputs[0]
    if len(inputs) > 1:
        even, odd = slice(0, len(inputs) // 2 * 2, 2), slice(1, None, 2)
        states[odd] = recurrence(decays[odd] * decays[even], decays[odd] * inputs[even] + inputs[odd], first)
        states[2::2] = decays[2::2] * states[1:-1:2] + inputs[2::2]
    return states


def read_out(states: Array, c: Array) -> Array:
    return np.einsum("tncs,tncs->nct", states, c)
