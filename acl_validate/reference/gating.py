"""Gated activations."""

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.gates import gate_and_up, limited, opened


def swiglu(gate: Array, up: Array | None, split: str, alpha: float, limit: float, up_offset: float) -> Array:
    """gate sigmoid(alpha gate) (up + up_offset), which by default is silu(gate) up.

    A `limit` other than 0 first holds gate below it, and up between -limit and limit. Without `up`, the last axis of
    `gate` holds both, as `split` says: in halves, or in pairs of (gate, up).
    """
    gate, up = limited(*gate_and_up(gate, up, split), limit)
    return opened(gate, "silu", alpha) * (up + up_offset)


def geglu(gate: Array, up: Array | None, split: str, approximate: str) -> Array:
    """gelu(gate) up, with `approximate` as for `gelu` and `split` as for `swiglu`."""
    gate, up = gate_and_up(gate, up, split)
    return opened(gate, "gelu_tanh" if approximate == "tanh" else "gelu") * up


def reglu(gate: Array, up: Array | None, split: str, nan: str = "propagate") -> Array:
    """max(gate, 0) up, with `split` as for `swiglu`."""
    gate, up = gate_and_up(gate, up, split)
    return opened(gate, "relu", nan=nan) * up
