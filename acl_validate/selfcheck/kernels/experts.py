"""A router, and a layer of experts that works through each expert's tokens."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import gates
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()


def _in_best_groups(ranking: Array, groups: int, top_groups: int, best_of_each: int) -> Array:
    by_group = ranking.reshape(len(ranking), groups, -1).copy()
    closed = np.argsort(np.sort(by_group)[..., -best_of_each:].sum(-1))[:, : groups - top_groups]
    by_group[np.arange(len(ranking))[:, None], closed] = -np.inf
    return by_group.reshape(ranking.shape)


@backend.variants(
    "moe_routing",
    dtypes=steps.FLOATS,
    right=["plain", "every_step"],
    faults={
        "attribute": ["bias_in_the_weights", "groups_by_their_best", "scales_before_renormalising"],
        "formula": ["ids_sorted_without_their_weights", "ties_give_one_expert_twice"],
        "narrow": ["ids_in_a_byte"],
    },
)
def moe_routing(
    logits: Array,
    bias: Array | None,
    top_k: int,
    renormalize: bool,
    scoring: str,
    routed_scale: float,
    groups: int,
    top_groups: int,
    group_score: str,
    variant: str,
) -> tuple[Array, Array]:
    keep, values = steps.rounding(logits.dtype, variant), logits.astype(np.float32)
    if scoring == "softmax":
        terms = keep(np.exp(keep(values - values.max(1, keepdims=True))))
        scores = keep(terms / keep(terms.sum(1, keepdims=True)))
    else:
        scores = keep(1 / keep(1 + keep(np.exp(-values))))
    ranking = scores if bias is None else keep(scores + bias)
    best_of_each = 2 if group_score == "top2_sum" and variant != "groups_by_their_best" else 1
    open_ranking = _in_best_groups(ranking, groups, top_groups, best_of_each)
    ids = np.argsort(open_ranking)[:, -top_k:]  # the best comes last
    if variant == "ties_give_one_expert_twice":
        ids = (open_ranking[:, None] == np.take_along_axis(open_ranking, ids, 1)[..., None]).argmax(2)

    weights = np.take_along_axis(ranking if variant == "bias_in_the_weights" else scores, ids, 1)
    if renormalize:
        weights = keep(weights / keep(weights.sum(1, keepdims=True)))
    if not (renormalize and variant == "scales_before_renormalising"):
        weights = keep(weights * routed_scale)
    ids = {"ids_sorted_without_their_weights": np.sort(ids), "ids_in_a_byte": ids % 256}.get(variant, ids)
    return weights, ids.astype(np.int32)


@backend.variants(
    "moe_experts",
    dtypes=["float32", "bfloat16"],
    right=["plain", "every_step"],
    faults={
        "remainder": ["256_tokens_to_an_expert"],
        "attribute": ["down_bias_is_not_weighted", "gate_and_up_swapped"],
        "formula": ["weight_applies_to_the_input"],
        "output": ["last_expert_overwrites"],
    },
)
def moe_experts(
    x: Array,
    w_gate: Array,
    w_up: Array,
    w_down: Array,
    topk_weights: Array,
    topk_ids: Array,
    gate_bias: Array | None,
    up_bias: Array | None,
    down_bias: Array | None,
    activation: str,
    alpha: float,
    limit: float,
    up_offset: float,
    variant: str,
) -> Array:
    keep, y = steps.rounding(x.dtype, variant), np.zeros(x.shape, np.float32)

    def linear(rows: Array, matrices: Array, biases: Array | None) -> Array:
        product = keep(rows @ matrices[expert].astype(np.float32).T)
        return product if biases is None else keep(product + biases[expert].astype(np.float32))

    for expert in np.unique(topk_ids):
        tokens, choices = np.argwhere(topk_ids == expert)[: 256 if variant == "256_tokens_to_an_expert" else None].T
        rows, weights = x[tokens].astype(np.float32), keep(topk_weights[tokens, choices, None])
        if variant == "weight_applies_to_the_input":
            rows, weights = rows * weights, np.ones_like(weights)
        gate, up = linear(rows, w_gate, gate_bias), linear(rows, w_up, up_bias)
        gate, up = (up, gate) if variant == "gate_and_up_swapped" else (gate, up)
        gate, up = (np.minimum(gate, limit), np.clip(up, -limit, limit)) if limit else (gate, up)
        hidden = keep(gates.activated(gate, activation, keep, alpha) * keep(up + up_offset))
        if variant == "down_bias_is_not_weighted":
            hidden, weights = hidden * weights, np.ones_like(weights)
        so_far = 0 if variant == "last_expert_overwrites" else y[tokens]
        y[tokens] = keep(so_far + keep(linear(hidden, w_down, down_bias) * weights))
    return y.astype(x.dtype)


@backend.variants("moe", dtypes=["float16"], right=["every_step"], faults={"attribute": ["always_renormalises"]})
def moe(
    x: Array,
    router_logits: Array,
    w_gate: Array,
    w_up: Array,
    w_down: Array,
    down_bias: Array | None,
    top_k: int,
    renormalize: bool,
    activation: str,
    variant: str,
) -> Array:
    renormalize = renormalize or variant == "always_renormalises"
    routing = moe_routing(router_logits, None, top_k, renormalize, "softmax", 1.0, 1, 1, "max", variant)
    return moe_experts(x, w_gate, w_up, w_down, *routing, None, None, down_bias, activation, 1.0, 0.0, 0.0, variant)
