"""The bundled backend: `torch`, with any of a device, `compile` and `plain` after the colon."""

from collections.abc import Sequence

from acl_validate.backends.backend import Backend
from acl_validate.backends.torch.compiling import inductor, warm_up
from acl_validate.backends.torch.generic import TorchBackend
from acl_validate.core.errors import UsageError

_WORDS = ("compile", "plain")


def make(options: Sequence[str]) -> Backend:
    devices = list(dict.fromkeys(word for word in options if word not in _WORDS))
    if len(devices) > 1:
        raise UsageError(f"backend torch takes one device, compile and plain, but was given {' and '.join(devices)}")
    compiler = inductor if "compile" in options else None
    try:
        backend = TorchBackend("torch", device=next(iter(devices), "cpu"), compile=compiler, plain="plain" in options)
    except UsageError as error:
        raise UsageError(f"{error} (backend torch takes a device, compile and plain)") from None
    if compiler:
        warm_up(backend.device)
    return backend
