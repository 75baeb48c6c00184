"""The references of served attention: one form against torch in float64, and the others against that one."""

import itertools

import numpy as np
import pytest

from acl_validate import reference
from acl_validate.core.errors import InvalidCase

RANDOM = np.random.default_rng(0)
Q, K, V, SINKS = (RANDOM.normal(size=s).astype(np.float32) for s in ((3, 4, 2, 8), (3, 2, 12, 8), (3, 2, 12, 5), 4))
LENGTHS, SLOPES = np.int32([12, 2, 7]), np.float32([0.5, 0.25, 0.125, 0.0625])
UNUSED = (np.arange(12) >= LENGTHS[:, None])[:, None, :, None]
K_CACHE, V_CACHE = np.where(UNUSED, np.nan, K), np.where(UNUSED, np.nan, V)
OPTIONS = {"sinks": SINKS, "alibi_slopes": SLOPES, "window": 4, "softcap": 2.0, "return_lse": True}


def close(got, expected):
    np.testing.assert_allclose(got, np.asarray(expected), rtol=1e-10, atol=1e-10, strict=True)


def by_token(by_head):
    return by_head.swapaxes(1, 2).reshape(-1, by_head.shape[1], *by_head.shape[3:])


@pytest.mark.runtime("torch")
def test_cached_attention_agrees_with_torch():
    import torch

    for causal, window, sequence in itertools.product((True, False), (0, 1, 4), range(3)):
        y = reference.cached_attention(Q, K_CACHE, V_CACHE, LENGTHS, alibi_slopes=SLOPES, causal=causal, window=window)
        length = int(LENGTHS[sequence])
        seen = torch.ones(2, length, dtype=torch.bool)
        seen = seen.tril(length - 2) if causal else seen
        seen = seen.triu(length - 1 - window).tril(length - 3 + window) if window else seen
        distance = (torch.arange(length - 2, length)[:, None] - torch.arange(length)).abs()
        mask = torch.where(seen, -torch.tensor(SLOPES).double()[:, None, None] * distance, -torch.inf)
        q, k, v = (torch.tensor(a).double() for a in (Q[sequence], K[sequence, :, :length], V[sequence, :, :length]))
        close(y[sequence], torch.nn.functional.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True))


def test_sinks_the_cap_and_the_lse_follow_their_formula():
    y, lse = reference.cached_attention(Q, K_CACHE, V_CACHE, LENGTHS, **OPTIONS)
    for head in range(4):  # the last query of the last sequence, which sees keys 3 to 6
        scores = K[2, head // 2, 3:7].astype(np.float64) @ Q[2, head, 1] / 8**0.5
        weights = np.exp(2 * np.tanh(scores / 2) - SLOPES[head] * np.array([3, 2, 1, 0]))
        total = weights.sum() + np.exp(np.float64(SINKS[head]))
        close(y[2, head, 1], weights @ V[2, head // 2, 3:7] / total)
        close(lse[2, head, 1], np.log(total))


def test_pages_and_packing_change_nothing():
    expected = [by_token(part) for part in reference.cached_attention(Q, K_CACHE, V_CACHE, LENGTHS, **OPTIONS)]
    table, starts = RANDOM.permutation(9).astype(np.int32).reshape(3, 3), np.int32([0, 2, 4, 6])
    blocks = (by_token(cache).reshape(9, 4, 2, -1)[np.argsort(table, None)] for cache in (K_CACHE, V_CACHE))
    paged = reference.paged_attention(by_token(Q), *blocks, table, LENGTHS, starts, **OPTIONS)
    tokens = (by_token(tensor)[~UNUSED.ravel()] for tensor in (K, V))
    packed = reference.varlen_attention(by_token(Q), *tokens, starts, np.int32([0, 12, 14, 21]), **OPTIONS)
    for got, wanted in zip((*paged, *packed), expected * 2):
        close(got, wanted)


@pytest.mark.parametrize(
    ("scale_per", "shape"), [("tensor", (1,)), ("head", (2,)), ("channel", (2, 8)), ("token", (3, 2, 12))]
)
def test_codes_stand_for_their_product_with_the_scale(scale_per, shape):
    codes, scales = RANDOM.integers(-128, 128, K.shape, np.int8), np.float32(2.0 ** RANDOM.integers(-8, -4, shape))
    spread = {"tensor": (1,), "head": (2, 1, 1), "channel": (2, 1, 8), "token": (3, 2, 12, 1)}[scale_per]
    real, options = codes * scales.reshape(spread), {"cache_dtype": "int8", "scale_per": scale_per}
    y = reference.cached_attention(Q, codes, codes, k_scale=scales, v_scale=2 * scales, **options)
    close(y, reference.cached_attention(Q, real, 2 * real))


def test_merged_parts_give_the_whole():
    def attended(keys):
        outputs = reference.cached_attention(Q, K[:, :, keys], V[:, :, keys], causal=False, return_lse=True)
        return [by_token(output) for output in outputs]

    whole, no_keys = attended(slice(None)), [np.ones((6, 4, 5)), np.full((6, 4), -np.inf)]
    partials, lse = map(np.float32, zip(attended(slice(5)), no_keys, attended(slice(5, None))))
    for got, expected in zip(reference.merge_attention_states(partials, lse, return_lse=True), whole):
        np.testing.assert_allclose(got, expected, atol=1e-6)


def test_writes_on_worked_examples():
    new, cache = np.float32([1, -300]).reshape(1, 1, 2, 1), np.float32([7, 8, 9]).reshape(1, 1, 3, 1)
    keys, values = reference.kv_cache_write(new, 2 * new, cache, cache, np.int32([5]), circular=True)
    assert (keys.ravel().tolist(), values.ravel().tolist()) == ([-300, 8, 1], [-600, 8, 2])

    new, codes = np.float32([3, 5, -300]).reshape(3, 1, 1), np.int8([6, 7, 8, 9]).reshape(2, 2, 1, 1)
    scales = {"k_scale": np.float32([0.5]), "v_scale": np.float32([3]), "cache_dtype": "int8"}
    keys, values = reference.paged_cache_write(new, new, codes, codes, np.array([2, -1, 1]), **scales)
    assert (keys.ravel().tolist(), values.ravel().tolist()) == ([6, -128, 6, 9], [6, -100, 1, 9])


def test_lengths_and_offsets_that_do_not_fit_are_refused():
    with pytest.raises(InvalidCase, match="seq_lens must be from 0 to the cache's length, 12"):
        reference.cached_attention(Q, K, V, LENGTHS + 1)
    with pytest.raises(InvalidCase, match="cu_seqlens_q must start at 0, never fall"):
        reference.varlen_attention(*[by_token(Q)] * 3, np.int32([0, 4, 2, 6]))
    with pytest.raises(InvalidCase, match="2 tokens must fit between each offset and 12"):
        reference.kv_cache_write(K[:, :, :2], V[:, :, :2], K, V, LENGTHS)
