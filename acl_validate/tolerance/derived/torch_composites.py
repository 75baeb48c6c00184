"""torch's operations in terms of simpler ones, where its own decomposition is missing or is not how kernels work."""

from collections.abc import Callable
from typing import Any

import torch


def _variance_and_mean(x: Any, dim: Any = None, correction: Any = None, keepdim: bool = False) -> tuple[Any, Any]:
    """In two passes."""
    mean = x.mean(dim or None, keepdim=True)
    total = (x - mean).abs().square().sum(dim or None, keepdim=keepdim)
    count = x.numel() // max(total.numel(), 1) - (1 if correction is None else correction)
    return total / max(count, 0), mean.reshape(total.shape)


def _shifted(x: Any, dim: int, dtype: Any) -> Any:
    """In the place of `dtype`, the private forms of softmax have a flag that means nothing in float64."""
    x = (x.to(dtype) if isinstance(dtype, torch.dtype) else x).contiguous()
    return x - x.amax(dim, keepdim=True) if x.numel() else x


def _softmax(x: Any, dim: int, dtype: Any = None) -> Any:
    """As torch's own decomposition, but that imports SymPy, which takes most of a second."""
    powers = _shifted(x, dim, dtype).exp()
    return powers / powers.sum(dim, keepdim=True)


def _log_softmax(x: Any, dim: int, dtype: Any = None) -> Any:
    shifted = _shifted(x, dim, dtype)
    return shifted - shifted.exp().sum(dim, keepdim=True).log()


def _softmax_backward(gradient: Any, output: Any, dim: int, _: Any) -> Any:
    """The gradient is used twice, since attention's backward pass finds that sum in another way."""
    return output * (gradient - (gradient * output).sum(dim, keepdim=True))


def _running_log_sum_exp(x: Any, dim: int) -> Any:
    totals: list[Any] = []
    for part in x.unbind(dim):
        totals.append(torch.logaddexp(totals[-1], part) if totals else part)
    return torch.stack(totals, dim)


def _distances(a: Any, b: Any, p: float, _: Any) -> Any:
    return torch.linalg.vector_norm(a[..., :, None, :] - b[..., None, :, :], p, dim=-1)


def _weight_norm(v: Any, g: Any, dim: int = 0) -> tuple[Any, Any]:
    norms = torch.linalg.vector_norm(v, dim=[axis for axis in range(v.ndim) if axis != dim % v.ndim], keepdim=True)
    return v * (g / norms), norms


COMPOSITES: dict[str, Callable[..., Any]] = {
    "addbmm": lambda c, a, b, beta=1, alpha=1: torch.addmm(
        c, a.movedim(0, 1).flatten(1), b.flatten(0, 1), beta=beta, alpha=alpha
    ),
    "cdist_forward": _distances,
    "log_softmax": _log_softmax,
    "logcumsumexp": _running_log_sum_exp,
    "scaled_add": lambda a, b, alpha: a + b * alpha,
    "scaled_sub": lambda a, b, alpha: a - b * alpha,
    "softmax": _softmax,
    "softmax_backward_data": _softmax_backward,
    "var": lambda *args, **options: _variance_and_mean(*args, **options)[0],
    "var_mean": _variance_and_mean,
    "weight_norm_interface": _weight_norm,
}
