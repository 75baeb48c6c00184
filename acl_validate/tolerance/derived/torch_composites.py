"""torch's operations in terms of simpler ones, where its own decomposition is missing or is not how kernels work."""

from collections.abc import Callable
from typing import Any


def _variance_and_mean(x: Any, dim: Any = None, correction: Any = None, keepdim: bool = False) -> tuple[Any, Any]:
    """In two passes."""
    mean = x.mean(dim or None, keepdim=True)
    total = (x - mean).abs().square().sum(dim or None, keepdim=keepdim)
    count = x.numel() // max(total.numel(), 1) - (1 if correction is None else correction)
    return total / max(count, 0), mean.reshape(total.shape)


COMPOSITES: dict[str, Callable[..., Any]] = {
    "var_mean": _variance_and_mean,
    "var": lambda *args, **options: _variance_and_mean(*args, **options)[0],
}
