"""Gated activations: a function of `gate`, times `up`."""

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS, SWIGLU
from acl_validate.signatures.rules.requirements import require_finite, require_shapes
from acl_validate.signatures.signature import Input, Signature

# Without `up`, the last axis of `gate` holds both: in halves, one or the other first, or in pairs (gate, up).
_SPLIT = Choice("gate_first", values=("gate_first", "up_first", "interleaved"), applies=lambda up: up is None)


def _gated(
    gate: Shape, up: Shape | None, split: str, alpha: float = 1.0, limit: float = 0.0, up_offset: float = 0.0
) -> Shape:
    require_finite(alpha=alpha, limit=limit, up_offset=up_offset)
    if up is not None:
        require_shapes({"up": up}, up=gate)
        require(split == _SPLIT.default, "split is for a gate that comes without up")
        return gate
    holds_both = len(gate) > 0 and gate[-1] % 2 == 0
    require(holds_both, f"without up, gate holds both and its last axis must be even, not {shape_text(gate)}")
    return (*gate[:-1], gate[-1] // 2)


_OWN_ATTRIBUTES: dict[str, dict[str, Attribute]] = {
    "swiglu": SWIGLU,
    "geglu": {"approximate": Choice("none", values=("none", "tanh"))},
    "reglu": {},
}

for _op, _own in _OWN_ATTRIBUTES.items():
    _inputs = ("gate", Input("up", optional=True))
    define(Signature(_op, _inputs, {"split": _SPLIT, **_own}, dtypes=MODEL_FLOATS, output=_gated))
