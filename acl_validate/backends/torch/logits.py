"""Cross-entropy, and the filters of sampling."""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.signatures.rules.language_models import MODEL_FLOATS

_kernel = partial(implements, dtypes=MODEL_FLOATS, needs=["eager"])


@_kernel("cross_entropy")
def cross_entropy(logits: Tensor, targets: Tensor, reduction: str, ignore_index: int, label_smoothing: float) -> Tensor:
    return functional.cross_entropy(
        logits, targets, reduction=reduction, ignore_index=ignore_index, label_smoothing=label_smoothing
    )


@_kernel("top_k_filter")
def top_k_filter(logits: Tensor, k: int) -> Tensor:
    values, tokens = logits.topk(min(k, logits.shape[1]))
    return torch.full_like(logits, -math.inf).scatter(1, tokens, values)


@_kernel("top_p_filter")
def top_p_filter(logits: Tensor, p: float, temperature: float) -> Tensor:
    ascending, tokens = (logits / temperature).sort()
    dropped = ascending.softmax(1).cumsum(1) <= 1 - p
    dropped[:, -1] = False
    return logits.masked_fill(dropped.scatter(1, tokens, dropped), -math.inf)


@_kernel("min_p_filter")
def min_p_filter(logits: Tensor, p: float, temperature: float) -> Tensor:
    shares = (logits / temperature).softmax(1)
    return logits.masked_fill(shares < p * shares.amax(1, keepdim=True), -math.inf)
