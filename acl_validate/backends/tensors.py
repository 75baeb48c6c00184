"""What `arrays="torch"` does: guarded arrays as tensors on a device, and a kernel's tensors as arrays again.

Only a backend that asks for tensors imports this module, so the package itself does not need torch.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from acl_validate.backends.buffers import GUARD, Guarded
from acl_validate.core.dtypes import DTYPES, Array, storage_name
from acl_validate.core.errors import UsageError

_INTEGER_OF_WIDTH = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300]


def usable_device(name: Any) -> torch.device:
    """The device of that name, if data can go there and come back."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:
        raise UsageError(f"torch cannot use the device {name!r}: {first_line(error)}") from None
    return device


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Setting the count empties oneDNN's cache, so it is set only when it differs."""
    usual = torch.get_num_threads()
    if count in (None, usual):
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def to_array(tensor: Tensor) -> Array:
    """NumPy has no bfloat16 or float8 that torch knows, so every type crosses as integers of its width."""
    values = tensor.detach().resolve_neg().cpu()
    return values.view(_INTEGER_OF_WIDTH[values.element_size()]).numpy().view(DTYPES[_type_name(values)].storage)


def _type_name(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _is_host(device: torch.device) -> bool:
    return bool(device.type == "cpu")


class Tensors:
    """The tensors of one call. On another device each buffer has a copy, guards and all, that is fetched afterwards."""

    result_types = (tuple, list)

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._copies: list[tuple[Tensor, Tensor]] = []

    def lend(self, buffer: Guarded) -> Tensor:
        array = buffer.array
        dtype = getattr(torch, storage_name(array.dtype))
        strides = [stride // array.itemsize for stride in array.strides]
        if _is_host(self._device):
            # The storage begins after the first guard, so that only a view has a storage offset.
            memory, start = torch.from_numpy(buffer.memory[GUARD:]), buffer.offset
        else:
            on_host = torch.from_numpy(buffer.memory)
            memory, start = on_host.to(self._device, copy=True), GUARD // array.itemsize + buffer.offset
            self._copies.append((on_host, memory))
        return memory.view(dtype).as_strided(array.shape, strides, start).detach()

    @contextmanager
    def calling(self, threads: int | None) -> Iterator[None]:
        try:
            with using_threads(threads):
                yield
            self._wait()
            for on_host, memory in self._copies:
                on_host.copy_(memory)
        except Exception:
            self._exit_if_device_is_lost()
            raise

    def _wait(self) -> None:
        """For every stream, since a kernel may have used one of its own."""
        accelerator = torch.accelerator.current_accelerator()
        if accelerator is not None and accelerator.type == self._device.type:
            torch.accelerator.synchronize(self._device)

    def _exit_if_device_is_lost(self) -> None:
        """After a fault on the device every call would fail, so the next case needs a new process."""
        try:
            self._wait()
        except RuntimeError as error:
            print(first_line(error), file=sys.stderr, flush=True)
            os._exit(1)

    def wanted(self, outputs: Sequence[Mapping[str, Any]]) -> str:
        types = ", ".join(dict.fromkeys(DTYPES[item["dtype"]].stored_as for item in outputs))
        tensors = "a torch tensor" if len(outputs) == 1 else f"a tuple of {len(outputs)} torch tensors"
        return f"{tensors} of {types} on {self._device}"

    def objection(self, item: object) -> str | None:
        """What a result is, if it cannot be taken."""
        if isinstance(item, np.ndarray | np.generic):
            return "a NumPy array"
        if not isinstance(item, Tensor):
            return "None" if item is None else f"a {type(item).__name__}"
        if item.device.type != self._device.type:
            return f"a tensor on {item.device}"
        if item.layout != torch.strided or item.is_nested:
            return "a sparse, nested or opaque tensor"
        if item.is_quantized:
            return f"a tensor of {_type_name(item)} (its int_repr() gives the codes)"
        return None if _type_name(item) in DTYPES else f"a tensor of {_type_name(item)}"

    def take(self, item: Tensor) -> Array:
        return to_array(item)
