"""Tokens, experts and options for mixtures of experts."""

from collections.abc import Iterator

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import allowed, swiglu_options, taken

# The experts and top_k of Mixtral, Qwen1.5-MoE, OLMoE, gpt-oss, DeepSeek-V3 and Kimi K2.
_MODELS = ((8, 2), (60, 4), (64, 8), (128, 4), (256, 8), (384, 8))
_DEEPSEEK = {"scoring": "sigmoid", "groups": 8, "top_groups": 4, "group_score": "top2_sum", "routed_scale": 2.5}


class SmallRoutingDataset(Dataset):
    """A few tokens in models with few experts and with many."""

    def __init__(self) -> None:
        rows = table("logits top_k", ((5, 8), 2), ((1, 60), 4), ((19, 128), 8), ((7, 16), 1))
        super().__init__(rows * make("renormalize", [True, False]))


class LargeRoutingDataset(Dataset):
    """A prompt in Mixtral and in Qwen3."""

    def __init__(self) -> None:
        super().__init__(table("logits top_k", ((4099, 8), 2), ((1500, 128), 8)))


def _shapes(op: str, tokens: int, width: int, inner: int, experts: int, top_k: int) -> Columns:
    matrices = {"w_gate": (experts, inner, width), "w_up": (experts, inner, width), "w_down": (experts, width, inner)}
    if op == "moe":
        return {"x": (tokens, width), **matrices, "router_logits": (tokens, experts), "top_k": top_k}
    return {"x": (tokens, width), **matrices, "topk_weights": (tokens, top_k), "topk_ids": (tokens, top_k)}


def _layers(op: str, *sizes: tuple[int, int, int, int, int]) -> Dataset:
    rows = [_shapes(op, *row) for row in sizes]
    return table(" ".join(rows[0]), *(tuple(row.values()) for row in rows))


class SmallExpertsDataset(Dataset):
    """One token, more experts than the tokens reach, and more tokens to an expert than a tile holds."""

    def __init__(self, op: str = "moe_experts") -> None:
        super().__init__(_layers(op, (1, 32, 64, 8, 2), (5, 19, 7, 16, 4), (67, 16, 32, 3, 2), (33, 64, 32, 4, 1)))


class LargeExpertsDataset(Dataset):
    """A prompt in a small model."""

    def __init__(self, op: str = "moe_experts") -> None:
        super().__init__(_layers(op, (197, 256, 384, 8, 2)))


def draw_routing(d: Draw) -> Columns:
    tokens, experts = d.size("tokens", 131), d.few("experts", (2, 3, 4, 8, 8, 16, 33, 60, 64, 128))
    return _routing(d, d.pick("tokens", (tokens, tokens, 1)), experts, d.attr("top_k", (1, 2, 2, 3, 4, 6, 8)))


def routing_paths(d: Draw) -> Iterator[Columns]:
    for experts, top_k in _MODELS:
        yield _routing(d, d.any((1, 35)), experts, d.attr("top_k", [top_k]))
    yield {"logits": (35, 256), "top_k": 8} | allowed(d, _DEEPSEEK) | taken(d, {"bias": (256,)})


def _routing(d: Draw, tokens: int, experts: int, top_k: int) -> Columns:
    groups = d.attr("groups", [1, 1, *(count for count in (2, 4, 8) if experts % count == 0 and experts > count)])
    top_groups = d.attr("top_groups", (1, groups // 2, groups - 1)) if groups > 1 else 1
    return {
        "logits": (tokens, experts),
        "bias": (experts,) if d.has("bias") else None,
        "top_k": top_k if d.declared("top_k") else min(top_k, experts // groups * top_groups),
        "routed_scale": d.attr("routed_scale", (1.0, 1.0, 2.5)),
        "groups": groups,
        "top_groups": top_groups,
        **d.attrs("renormalize", "scoring", *(["group_score"] if groups > 1 else [])),
    }


def draw_experts(d: Draw) -> Columns:
    tokens, width, inner = d.sizes(3, share=0.25)
    in_whole_vectors = d.pattern == "four_bit_weights" or d.pick("whole vectors", (True, False, False, False))
    if in_whole_vectors and max(tokens, width, inner) < 1000:
        width, inner = (-(-length // 16) * 16 for length in (width, inner))
    experts = d.capped(d.few("experts", (1, 2, 3, 4, 4, 8, 8)), 8, 577)
    return _experts(d, tokens, width, inner, experts, d.pick("top_k", (1, 2, 2, 3, 4)))


def experts_paths(d: Draw) -> Iterator[Columns]:
    """Real counts of experts, real widths of both products, and experts with several tiles of tokens."""
    for experts, top_k in _MODELS:
        yield _experts(d, d.any((1, 35)), 16, 16, experts, top_k)
    for experts, width, inner in ((8, 2880, 8), (2, 7168, 8), (8, 8, 1408), (2, 8, 14_336)):
        yield _experts(d, d.any((1, 3)), width, inner, experts, 2)
    for width, inner in ((16_411, 2), (2, 16_411)):
        yield _experts(d, 3, width, inner, 2, 2) | _biases(d, width, inner, 2) | {"data": "far_end"}
    yield _experts(d, 33_001, 2, 2, 3, 2)
    yield _experts(d, 577, 32, 32, 4, 2)
    yield _experts(d, 3, 256, 256, 2, 2)
    for tokens in (1, 3, 35):
        yield _experts(d, tokens, 64, 32, 4, 2) | {"data": "four_bit_weights"}


def _experts(d: Draw, tokens: int, width: int, inner: int, experts: int, top_k: int) -> Columns:
    top_k = d.attr("top_k", [min(top_k, experts)]) if d.op == "moe" else min(top_k, experts)
    row = _shapes(d.op, tokens, width, inner, experts, top_k) | d.attrs("renormalize")
    row["activation"] = d.attr("activation", ("silu", "silu", "silu", "gelu", "gelu_tanh", "relu"))
    biases = _biases(d, width, inner, experts)
    present = d.pick("biases", ((), (), (), tuple(biases), tuple(biases), *((name,) for name in biases)))
    row |= {name: biases[name] for name in present}
    return row | swiglu_options(d) if row["activation"] == "silu" else row


def _biases(d: Draw, width: int, inner: int, experts: int) -> Columns:
    return taken(d, {"gate_bias": (experts, inner), "up_bias": (experts, inner), "down_bias": (experts, width)})


def invalid_routing(row: Columns) -> list[Columns]:
    """More experts for a token than there are."""
    return [{"top_k": row["logits"][1] + 1}]


def invalid_experts(row: Columns) -> list[Columns]:
    """Tokens of another width than the weights."""
    return [{"x": (row["x"][0], row["x"][1] + 2)}]
