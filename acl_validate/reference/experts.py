"""Mixtures of experts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.activations import sigmoid
from acl_validate.reference.arithmetic.attention import probabilities
from acl_validate.reference.arithmetic.gates import limited, opened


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
) -> tuple[Array, Array]:
    """The weights and the ids of each token's `top_k` experts, in any order. Of equals, any may be chosen.

    The scores are the softmax or the sigmoid of the logits. Experts are ranked by score + bias. If they form `groups`,
    a token keeps to its `top_groups` best, and a group counts as its best expert or as the sum of its best two. The
    weights are the chosen scores without the bias, over their sum if `renormalize`, times `routed_scale`. So a softmax
    of the top logits is `renormalize=True`.
    """
    scores = expert_scores(logits, scoring)
    ranking = scores if bias is None else scores + bias
    is_open = open_experts(ranking, groups, top_groups, group_score)
    ids = np.argsort(np.where(is_open, -ranking, np.inf), kind="stable")[:, :top_k]
    return chosen_weights(scores, ids, renormalize) * routed_scale, ids.astype(np.int32)


def expert_scores(logits: Array, scoring: str) -> Array:
    return probabilities(logits) if scoring == "softmax" else sigmoid(logits)


def group_scores(ranking: Array, groups: int, group_score: str) -> Array:
    ascending = np.sort(ranking.reshape(len(ranking), groups, -1))
    return ascending[..., -1] if group_score == "max" else ascending[..., -2:].sum(-1)


def open_experts(ranking: Array, groups: int, top_groups: int, group_score: str) -> Array:
    places = np.argsort(np.argsort(-group_scores(ranking, groups, group_score), kind="stable"))
    return np.repeat(places < top_groups, ranking.shape[1] // groups, axis=1)


def chosen_weights(scores: Array, ids: Array, renormalize: bool) -> Array:
    weights = np.take_along_axis(scores, ids, axis=1)
    return weights / weights.sum(1, keepdims=True) if renormalize else weights


class Share(NamedTuple):
    """The work of some experts that have equally many tokens. Every array has those experts on its first axis."""

    experts: Array
    tokens: Array  # (experts, n)
    weights: Array  # (experts, n, 1)

    def linear(self, x: Array, matrices: Array, biases: Array | None) -> Array:
        product = x @ matrices[self.experts].mT
        return product if biases is None else product + biases[self.experts, None]


def shares(topk_weights: Array, topk_ids: Array) -> Iterator[Share]:
    by_expert = np.argsort(topk_ids, axis=None, kind="stable")
    counts = np.bincount(topk_ids.ravel())
    starts = np.cumsum(counts) - counts
    for count in np.unique(counts[counts > 0]):
        experts = np.flatnonzero(counts == count)
        places = by_expert[starts[experts, None] + np.arange(count)]
        yield Share(experts, places // topk_ids.shape[1], topk_weights.ravel()[places][..., None])


def moe_experts(x: Array, topk_weights: Array, topk_ids: Array, **layer: Any) -> Array:
    """For each token, the sum over its experts e = topk_ids[t, j] of topk_weights[t, j] times e's feed-forward layer.

    That layer is (activation(x w_gate[e]' + gate_bias[e]) (x w_up[e]' + up_bias[e])) w_down[e]' + down_bias[e], with
    x of (tokens, D), w_gate and w_up of (experts, I, D), and w_down of (experts, D, I). `alpha`, `limit` and
    `up_offset` are as for `swiglu`.
    """
    experts = len(layer["w_gate"])
    require(((topk_ids >= 0) & (topk_ids < experts)).all(), f"topk_ids must be from 0 to {experts - 1}")
    y = np.zeros(x.shape)
    for share in shares(topk_weights, topk_ids):
        gate = share.linear(x[share.tokens], layer["w_gate"], layer["gate_bias"])
        up = share.linear(x[share.tokens], layer["w_up"], layer["up_bias"])
        gate, up = limited(gate, up, layer["limit"])
        hidden = opened(gate, layer["activation"], layer["alpha"]) * (up + layer["up_offset"])
        np.add.at(y, share.tokens, share.weights * share.linear(hidden, layer["w_down"], layer["down_bias"]))
    return y


def moe(x: Array, router_logits: Array, top_k: int, renormalize: bool, **layer: Any) -> Array:
    """`moe_experts`, with the weights and ids that `moe_routing` gives for the softmax of `router_logits`."""
    return moe_experts(x, *softmax_routing(router_logits, top_k, renormalize), **layer)


def softmax_routing(logits: Array, top_k: int, renormalize: bool) -> tuple[Array, Array]:
    return moe_routing(logits, None, top_k, renormalize, "softmax", 1.0, 1, 1, "max")
