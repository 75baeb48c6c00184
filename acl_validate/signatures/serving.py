"""Attention as it is served: on a KV cache, on paged blocks and on packed sequences; and the merge of its parts.

N counts sequences, T the queries of all of them, H the heads of q and G those of k and v. E and F are the head sizes
of k and of v.
"""

import math
from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Int, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.caches import CACHES, SCALES, cache_attributes, check_cache_type
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_finite, require_shapes
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Output, Signature

# One value for each head of q. A sink is a score with no value, which only adds to the softmax's denominator.
_PER_HEAD = (
    Input("sinks", optional=True, dtype="float32", constant=True),
    Input("alibi_slopes", optional=True, dtype="float32", constant=True),
)
# The queries of a sequence are its last tokens.
_OPTIONS: dict[str, Attribute] = {
    "scale": Real(0.0, minimum=0),  # 0 stands for 1 / sqrt(E)
    "causal": Flag(True),
    "window": Int(0, minimum=0),  # if not 0, a query sees keys that are fewer than this many tokens away
    "softcap": Real(0.0, minimum=0),
    "return_lse": Flag(False),  # a second output: the log-sum-exp of each query's scores, in float32
}
_CACHE: dict[str, Attribute] = {
    **cache_attributes(("tensor", "head", "channel", "token")),
    # What generated data leaves past the end of a sequence. "finite" is for kernels that hide slots with a mask.
    "unused_slots": Choice("nan", values=("nan", "finite")),
}


def _lengths(name: str, *, optional: bool = False) -> Input:
    return Input(name, optional=optional, dtype="int32")


def _require_fit(q: Shape, k: Shape, v: Shape, ranks: tuple[int, int], heads_axis: int, wanted: str) -> None:
    fitting = (len(q), len(k)) == ranks and k[:-1] == v[:-1] and q[-1] == k[-1] and q[1] % k[heads_axis] == 0
    require(fitting, f"{wanted} with G dividing H, not {', '.join(map(shape_text, (q, k, v)))}")


def _outputs(q: Shape, v: Shape, options: dict[str, Any]) -> list[Output]:
    require_shapes(options, sinks=q[1:2], alibi_slopes=q[1:2])
    require_finite(scale=options["scale"], softcap=options["softcap"])
    y = Output((*q[:-1], v[-1]))
    return [y, Output(q[:-1], "float32")] if options["return_lse"] else [y]


def _check_cache(k_cache: Shape, v_cache: Shape, heads_axis: int, options: dict[str, Any]) -> None:
    scales = options["k_scale"], options["v_scale"]
    dtype, cache_dtype, scale_per = options["dtype"], options["cache_dtype"], options["scale_per"]
    check_cache_type((k_cache, v_cache), scales, heads_axis, dtype, cache_dtype, scale_per)


def _work(q: Shape, v: Shape, keys: int) -> int:
    return math.prod(q[:-1]) * keys * (PRODUCTS_PER_ELEMENT + q[-1] + v[-1]) // PRODUCTS_PER_ELEMENT


def _cached(q: Shape, k_cache: Shape, v_cache: Shape, **options: Any) -> list[Output]:
    _require_fit(q, k_cache, v_cache, (4, 4), 1, "q, k_cache, v_cache must be (N, H, L, E), (N, G, S, E), (N, G, S, F)")
    require(q[0] == k_cache[0], f"q has {q[0]} sequences, but k_cache has {k_cache[0]}")
    require_shapes(options, seq_lens=q[:1])
    _check_cache(k_cache, v_cache, 1, options)
    return _outputs(q, v_cache, options)


# `seq_lens` counts the keys of each sequence, those of its L queries included. Without it every slot is in use.
define(
    Signature(
        "cached_attention",
        ["q", *CACHES, _lengths("seq_lens", optional=True), *_PER_HEAD, *SCALES],
        _OPTIONS | _CACHE,
        dtypes=MODEL_FLOATS,
        output=_cached,
        work=lambda q, v_cache: _work(q, v_cache, v_cache[2]),
        broadcasts=lambda q, k_cache: q[1:2] != k_cache[1:2],
    )
)


def _paged(q: Shape, k_cache: Shape, v_cache: Shape, block_table: Shape, **options: Any) -> list[Output]:
    wanted = "q, k_cache, v_cache must be (T, H, E), (blocks, block size, G, E), (blocks, block size, G, F)"
    _require_fit(q, k_cache, v_cache, (3, 4), 2, wanted)
    require(len(block_table) == 2, f"block_table must be (N, most blocks), not {shape_text(block_table)}")
    sequences = block_table[0]
    require_shapes(options, seq_lens=(sequences,), cu_seqlens_q=(sequences + 1,))
    has_its_queries = options["cu_seqlens_q"] is not None or q[0] == sequences
    require(has_its_queries, f"without cu_seqlens_q, q needs one query for each of {sequences} sequences, not {q[0]}")
    _check_cache(k_cache, v_cache, 2, options)
    return _outputs(q, v_cache, options)


# Key j of sequence n is in slot j % block size of block block_table[n, j // block size].
define(
    Signature(
        "paged_attention",
        [
            *("q", *CACHES, _lengths("block_table"), _lengths("seq_lens"), _lengths("cu_seqlens_q", optional=True)),
            *(*_PER_HEAD, *SCALES),
        ],
        _OPTIONS | _CACHE,
        dtypes=MODEL_FLOATS,
        output=_paged,
        work=lambda q, v_cache, block_table: _work(q, v_cache, block_table[1] * v_cache[1]),
        broadcasts=lambda q, k_cache: q[1:2] != k_cache[2:3],
    )
)


def _packed(q: Shape, k: Shape, v: Shape, cu_seqlens_q: Shape, **options: Any) -> list[Output]:
    _require_fit(q, k, v, (3, 3), 1, "q, k, v must be (T, H, E), (S, G, E), (S, G, F)")
    is_list = len(cu_seqlens_q) == 1 and cu_seqlens_q[0] > 1
    require(is_list, f"cu_seqlens_q must be (N + 1) for N sequences, not {shape_text(cu_seqlens_q)}")
    require_shapes(options, cu_seqlens_k=cu_seqlens_q)
    has_its_keys = options["cu_seqlens_k"] is not None or q[0] == k[0]
    require(has_its_keys, f"without cu_seqlens_k, q and k need as many tokens, not {q[0]} and {k[0]}")
    return _outputs(q, v, options)


# Sequence n has the queries from cu_seqlens_q[n] up to cu_seqlens_q[n + 1]. Without cu_seqlens_k, the same keys.
define(
    Signature(
        "varlen_attention",
        ["q", "k", "v", _lengths("cu_seqlens_q"), _lengths("cu_seqlens_k", optional=True), *_PER_HEAD],
        _OPTIONS,
        dtypes=MODEL_FLOATS,
        output=_packed,
        work=lambda q, v, cu_seqlens_q: _work(q, v, -(-v[0] // (cu_seqlens_q[0] - 1))),
        broadcasts=lambda q, k: q[1:2] != k[1:2],
    )
)


def _merged(partials: Shape, lse: Shape, return_lse: bool) -> list[Output]:
    require(len(partials) == 4, f"partials must be (parts, T, H, F), not {shape_text(partials)}")
    require_shapes({"lse": lse}, lse=partials[:-1])
    y = Output(partials[1:])
    return [y, Output(lse[1:], "float32")] if return_lse else [y]


define(
    Signature(
        "merge_attention_states",
        ["partials", Input("lse", dtype="float32")],
        {"return_lse": Flag(False)},
        dtypes=MODEL_FLOATS,
        output=_merged,
    )
)
