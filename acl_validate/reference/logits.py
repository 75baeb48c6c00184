"""The filters of sampling, and cross-entropy."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.attention import capped, probabilities, softmax_and_lse


def top_k_filter(logits: Array, k: int) -> Array:
    """The k largest logits of each row, or all if there are fewer, with -inf in place of the others.

    Of the logits that equal the smallest one kept, a kernel may keep all, or only enough.
    """
    least_kept = np.sort(logits)[:, -min(k, logits.shape[1]), None]
    return np.where(logits < least_kept, -np.inf, logits)


def top_p_filter(logits: Array, p: float, temperature: float) -> Array:
    """The fewest of the largest logits whose probabilities reach p, and at least one, with -inf in place of the others.

    The probabilities are softmax(logits / temperature). Of the logits that equal the smallest one kept, a kernel may
    keep all, or only enough.
    """
    descending = -np.sort(-logits)
    reached = np.cumsum(probabilities(descending / temperature), axis=1)
    last_kept = (reached[:, :-1] < (p if p < 1 else np.inf)).sum(1, keepdims=True)
    return np.where(logits < np.take_along_axis(descending, last_kept, axis=1), -np.inf, logits)


def min_p_filter(logits: Array, p: float, temperature: float) -> Array:
    """The logits whose probability is at least p times the largest of their row, with -inf in place of the others.

    The probabilities are softmax(logits / temperature).
    """
    share_of_largest = np.exp((logits - logits.max(1, keepdims=True)) / temperature)
    return np.where(share_of_largest < p, -np.inf, logits)


def cross_entropy(
    logits: Array, targets: Array, reduction: str, ignore_index: int, label_smoothing: float, softcap: float
) -> Array:
    """For each row, log(sum(exp(logits))) - (1 - label_smoothing) logits[target] - label_smoothing mean(logits).

    A `softcap` other than 0 first turns each logit s into softcap tanh(s / softcap). A row whose target is
    `ignore_index` has a loss of 0, and `reduction="mean"` does not count it.
    """
    counts, classes = targets != ignore_index, logits.shape[1]
    in_range = (targets >= 0) & (targets < classes)
    require((in_range | ~counts).all(), f"targets must be from 0 to {classes - 1}, or ignore_index")
    logits = capped(logits, softcap)
    wanted = logits[np.arange(len(logits)), targets * counts]
    if label_smoothing:
        wanted = (1 - label_smoothing) * wanted + label_smoothing * logits.mean(1)
    losses = np.where(counts, softmax_and_lse(logits)[1] - wanted, 0.0)
    if reduction == "none":
        return losses
    return np.asarray(losses.sum() / (counts.sum() if reduction == "mean" else 1))
