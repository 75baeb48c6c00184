"""Losses over the rows of logits."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, ONLY_FLOAT32, Fused, Variant
from acl_validate.selfcheck.fused.parts import exp, total

_SMOOTHING = 0.1


def _log_softmax(x: Array) -> Array:
    shifted = x.astype(np.float32) - x.max(-1, keepdims=True).astype(np.float32)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


def _log_sum_exp(x: Array, variant: Variant) -> tuple[Array, Array]:
    """In two parts: the shift, and the logarithm of the shifted sum."""
    top = x.max(-1, keepdims=True)
    if variant == "no_shift":
        top = np.zeros_like(top)
    if variant == "shift_of_first_block":
        top = x[:, :64].max(-1, keepdims=True)
    weight = total(exp(x - top, variant), variant)
    if variant == "padding_counts_as_zeros" and x.shape[1] > 64:
        weight += -x.shape[1] % 4 * np.exp(-top)
    return top, np.log(weight)


def cross_entropy(logits: Array, labels: Array) -> Array:
    """With smoothed labels."""
    logarithms = _log_softmax(logits)
    chosen = logarithms[np.arange(len(labels)), labels]
    return np.asarray(-(1 - _SMOOTHING) * chosen - _SMOOTHING * logarithms.mean(-1))


def _cross_entropy(variant: Variant, logits: Array, labels: Array) -> Array:
    top, logarithm = _log_sum_exp(logits, variant)
    if variant == "labels_in_8_bits":
        labels = labels.astype(np.uint8)
    classes = max(logits.shape[1] - (variant == "smooths_over_the_others"), 1)
    if variant != "reordered":
        logits, top = logits - top, np.zeros_like(top)
    chosen, mean = np.take_along_axis(logits, labels[:, None], 1), logits.sum(-1, keepdims=True) / classes
    return np.asarray(top + logarithm - (1 - _SMOOTHING) * chosen - _SMOOTHING * mean)[:, 0]


def kl_divergence(student: Array, teacher: Array) -> Array:
    wanted = _log_softmax(teacher)
    return np.asarray((np.exp(wanted) * (wanted - _log_softmax(student))).sum(-1))


def _kl_divergence(variant: Variant, student: Array, teacher: Array) -> Array:
    def log_softmax(x: Array) -> Array:
        top, logarithm = _log_sum_exp(x, variant)
        if variant == "logarithm_of_softmax":
            return np.asarray(np.log(np.exp(x - top - logarithm) + 1e-12))
        return x - (top + logarithm) if variant == "reordered" else x - top - logarithm

    wanted, given = log_softmax(teacher), log_softmax(student)
    if variant == "one_row_is_reversed" and len(student) == 1:
        wanted, given = given, wanted
    return total(np.exp(wanted) * (wanted - given), variant)[:, 0]


_OF_THE_SUM = ["no_shift", "shift_of_first_block", "padding_counts_as_zeros", "narrow_sum"]
FUNCTIONS = [
    Fused(
        "cross_entropy",
        cross_entropy,
        _cross_entropy,
        {"logits": "M V", "labels": "M"},
        [*_OF_THE_SUM, "labels_in_8_bits", "smooths_over_the_others", "long_sum_drops_tail"],
        {"short_log2e": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
        {"domains": {"labels": "indices V"}},
    ),
    Fused(
        "kl_divergence",
        kl_divergence,
        _kl_divergence,
        {"student": "M V", "teacher": "M V"},
        [*_OF_THE_SUM, "logarithm_of_softmax", "one_row_is_reversed"],
        {"short_log2e": ONLY_FLOAT32},
    ),
]
