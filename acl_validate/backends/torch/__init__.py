"""PyTorch, on any device and under any compiler. Importing this module does not import torch."""

from collections.abc import Callable
from typing import Any

from acl_validate.backends.backend import Backend, require_torch

TARGET = "cpu"
REQUIRES = ("torch",)
OPTIONS = ("compile",)


def torch_backend(
    name: str,
    *,
    device: Any = "cpu",
    compile: Callable[[Callable[..., Any]], Callable[..., Any]] | None = None,
    version: str | None = None,
) -> Backend:
    """A backend with a kernel for every operator that torch has, run on `device`.

    `compile`, such as `torch.compile`, is given a function of a case's input tensors and returns the one to call.
    `version` is torch's by default.
    """
    require_torch("torch_backend")
    from acl_validate.backends.torch.generic import TorchBackend

    return TorchBackend(name, device=device, compile=compile, version=version)
