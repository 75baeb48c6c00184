"""Mixtures of experts: the choice of each token's experts, their feed-forward layers, and both in one."""

from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Int, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS, SWIGLU
from acl_validate.signatures.rules.requirements import require_finite, require_positive, require_shapes
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Output, Signature

_TOP_K: dict[str, Attribute] = {
    "top_k": Int(minimum=1),
    "renormalize": Flag(True),  # the weights of a token's experts are divided by their sum
}
_ROUTING: dict[str, Attribute] = {
    **_TOP_K,
    "scoring": Choice("softmax", values=("softmax", "sigmoid")),
    "routed_scale": Real(1.0),  # multiplies the weights last
    # As in DeepSeek, the experts may form equal groups, of which only the best `top_groups` are open to a token.
    "groups": Int(1, minimum=1),
    "top_groups": Int(1, minimum=1),
    "group_score": Choice("max", values=("max", "top2_sum"), applies=lambda groups: groups > 1),
}


def _routed(
    logits: Shape, bias: Shape | None, top_k: int, routed_scale: float, groups: int, top_groups: int, group_score: str
) -> list[Output]:
    require(len(logits) == 2, f"logits must be (tokens, experts), not {shape_text(logits)}")
    tokens, experts = logits
    require_shapes({"bias": bias}, bias=(experts,))
    require_positive(routed_scale=routed_scale)
    require(experts % groups == 0, f"{experts} experts do not divide into {groups} groups")
    require(top_groups <= groups, f"top_groups is {top_groups}, but there are {groups} groups")
    can_sum_two = groups > 1 and experts // groups > 1
    require(group_score == "max" or can_sum_two, "group_score=top2_sum needs groups of at least 2 experts")
    open_experts = experts // groups * top_groups
    require(top_k <= open_experts, f"top_k is {top_k}, but a token has {open_experts} experts to choose from")
    return [Output((tokens, top_k), "float32"), Output((tokens, top_k), "int32")]


# The outputs are topk_weights and topk_ids. `bias` is added to the scores for the choice, but not for the weights.
define(
    Signature(
        "moe_routing",
        ["logits", Input("bias", optional=True, dtype="float32")],
        _ROUTING,
        dtypes=MODEL_FLOATS,
        output=_routed,
    )
)

_MATRICES = tuple(Input(name, constant=True) for name in ("w_gate", "w_up", "w_down"))
_BIASES = tuple(Input(name, optional=True, constant=True) for name in ("gate_bias", "up_bias", "down_bias"))
_LAYER: dict[str, Attribute] = {"activation": Choice("silu", values=("silu", "gelu", "gelu_tanh", "relu")), **SWIGLU}


def _check_layer(x: Shape, w_gate: Shape, options: dict[str, Any]) -> None:
    fitting = len(x) == 2 and len(w_gate) == 3 and x[1] == w_gate[2]
    shapes = f"{shape_text(x)} and {shape_text(w_gate)}"
    require(fitting, f"x and w_gate must be (tokens, D) and (experts, I, D), not {shapes}")
    experts, inner, width = w_gate
    require_shapes(options, w_up=w_gate, w_down=(experts, width, inner))
    require_shapes(options, gate_bias=(experts, inner), up_bias=(experts, inner), down_bias=(experts, width))
    require_finite(**{name: options[name] for name in SWIGLU})
    for name, kind in SWIGLU.items():
        require(options["activation"] == "silu" or options[name] == kind.default, f"{name} needs activation=silu")


def _work(x: Shape, w_gate: Shape, top_k: int) -> int:
    return x[0] * top_k * w_gate[1] * (PRODUCTS_PER_ELEMENT + 3 * x[1]) // PRODUCTS_PER_ELEMENT


def _given_routing(x: Shape, w_gate: Shape, topk_ids: Shape, **options: Any) -> Shape:
    _check_layer(x, w_gate, options)
    require(len(topk_ids) == 2 and topk_ids[0] == x[0], f"topk_ids must be ({x[0]}, top_k), not {shape_text(topk_ids)}")
    require_shapes(options, topk_weights=topk_ids)
    require(topk_ids[1] <= w_gate[0], f"each token has {topk_ids[1]} experts, but there are {w_gate[0]}")
    return x


define(
    Signature(
        "moe_experts",
        ["x", *_MATRICES, Input("topk_weights", dtype="float32"), Input("topk_ids", dtype="int32"), *_BIASES],
        _LAYER,
        dtypes=MODEL_FLOATS,
        output=_given_routing,
        work=lambda x, w_gate, topk_ids: _work(x, w_gate, topk_ids[1]),
    )
)


def _own_routing(x: Shape, w_gate: Shape, top_k: int, **options: Any) -> Shape:
    _check_layer(x, w_gate, options)
    require_shapes(options, router_logits=(x[0], w_gate[0]))
    require(top_k <= w_gate[0], f"top_k is {top_k}, but there are {w_gate[0]} experts")
    return x


define(
    Signature(
        "moe",
        ["x", "router_logits", *_MATRICES, *_BIASES],
        _TOP_K | _LAYER,
        dtypes=MODEL_FLOATS,
        output=_own_routing,
        work=_work,
    )
)
