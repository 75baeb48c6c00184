"""The causal convolution, and a selective scan that works through chunks, in parallel within each."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import gates
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()

_CHUNK = 1024  # steps


@backend.variants(
    "causal_conv1d",
    dtypes=steps.FLOATS,
    right=["plain", "every_step"],
    faults={
        "window": ["taps_reversed", "chunks_start_from_zeros", "short_prompt_forgets_the_state"],
        "activation": ["bias_after_activation", "decoding_has_no_activation"],
    },
)
def causal_conv1d(
    x: Array, weights: Array, bias: Array | None, state: Array | None, activation: str, return_state: bool, variant: str
) -> Array | tuple[Array, Array]:
    keep, length, past = steps.rounding(x.dtype, variant), x.shape[2], weights.shape[1] - 1
    padded = np.zeros((*x.shape[:2], past + length), np.float32)
    padded[..., past:] = x
    if state is not None:
        padded[..., :past] = state
    y = np.zeros(x.shape, np.float32)
    for tap, column in enumerate(weights.T[:: -1 if variant == "taps_reversed" else 1].astype(np.float32)):
        products = keep(padded[..., tap : tap + length] * column[:, None])
        if variant == "chunks_start_from_zeros" and tap < past:
            products[..., _CHUNK::_CHUNK] = 0
        y += products
    added = np.float32(0) if bias is None else bias.astype(np.float32)[:, None]
    early, late = (0, added) if variant == "bias_after_activation" else (added, 0)
    y = keep(keep(y) + early)
    if activation == "silu" and not (variant == "decoding_has_no_activation" and length == 1):
        y = gates.silu(y, keep)
    if variant == "short_prompt_forgets_the_state":
        padded[..., :past] = 0
    y = (y + late).astype(x.dtype)
    return (y, padded[..., length:].astype(x.dtype)) if return_state else y


def _scanned(decays: Array, inputs: Array) -> tuple[Array, Array]:
    """Along the last axis and in place, with the reach doubled in each round."""
    reach = 1
    while reach < decays.shape[-1]:
        inputs[..., reach:] += decays[..., reach:] * inputs[..., :-reach]
        decays[..., reach:] *= decays[..., :-reach].copy()
        reach *= 2
    return decays, inputs


@backend.variants(
    "selective_scan",
    dtypes=["float32", "bfloat16"],
    right=["plain", "every_step"],
    faults={
        "remainder": ["second_chunk_starts_from_zeros", "64_states_at_most"],
        "attribute": ["bias_after_softplus", "skip_is_not_gated", "first_state_ignored"],
        "formula": ["softplus_overflows"],
        "broadcast": ["groups_in_a_cycle"],
        "narrow": ["decays_in_own_type"],
    },
)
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
    variant: str,
) -> Array | tuple[Array, Array]:
    dtype, keep, channels = x.dtype, steps.rounding(x.dtype, variant), np.arange(x.shape[1])
    x, delta, b, c = (tensor.astype(np.float32) for tensor in (x, delta, b, c))
    added = 0 if delta_bias is None else keep(delta_bias)[:, None]
    early, late = (0, added) if variant == "bias_after_softplus" else (added, 0)
    dt = keep(delta + early)
    if delta_softplus:
        dt = keep(np.log(1 + np.exp(dt)) if variant == "softplus_overflows" else np.logaddexp(dt, 0))
    dt = (dt + late)[:, :, None]
    group = channels % b.shape[1] if variant == "groups_in_a_cycle" else channels * b.shape[1] // len(channels)
    if variant == "64_states_at_most":
        c[:, :, 64:] = 0

    y, last = np.empty_like(x), np.zeros((len(x), *a.shape), np.float32)
    if state is not None and variant != "first_state_ignored":
        last += state
    for start in range(0, x.shape[2], _CHUNK):
        chunk = slice(start, start + _CHUNK)
        decays = np.exp(dt[..., chunk] * a[..., None])
        if variant == "decays_in_own_type":
            decays = decays.astype(dtype).astype(np.float32)
        decays, states = _scanned(decays, keep(keep(dt[..., chunk] * b[:, group, :, chunk]) * x[:, :, None, chunk]))
        if not (variant == "second_chunk_starts_from_zeros" and start):
            states += decays * last[..., None]
        y[..., chunk], last = keep(keep(states) * c[:, group, :, chunk]).sum(2), states[..., -1]

    skip = 0 if d is None else keep(keep(d)[:, None] * x)
    gate = 1 if z is None else gates.silu(z.astype(np.float32), keep)
    gated = y * gate + skip if variant == "skip_is_not_gated" else keep(keep(y) + skip) * gate
    return (gated.astype(dtype), last) if return_state else gated.astype(dtype)
