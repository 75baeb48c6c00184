"""Torch tensors in an exported reproducer: each is saved as an array, and made again as the view that it was."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from acl_validate.backends.standalone import Standalone
from acl_validate.backends.tensors import to_array
from acl_validate.core.dtypes import Array

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt


def with_tensors(steps: Sequence[str], tensors: Mapping[str, Tensor], excerpt: "Excerpt") -> Standalone:
    """`steps` are lines of code that read the dict `inputs` of tensors, and leave a tensor or several in `result`."""
    make, read = excerpt.expression(tensor_of), excerpt.expression(array_of)
    lines = [f"torch.set_num_threads({torch.get_num_threads()})"]
    for name, tensor in tensors.items():
        memory = excerpt.arguments(tensor.stride(), tensor.storage_offset(), str(tensor.device))
        lines.append(f"inputs[{name!r}] = {make}(inputs[{name!r}], {memory})")
    returned = f"return [{read}(item) for item in (result if isinstance(result, (tuple, list)) else [result])]"
    arrays = {name: to_array(tensor) for name, tensor in tensors.items()}
    return Standalone("\n".join((*lines, *steps, returned)), arrays)


def tensor_of(array: Array, strides: Sequence[int], offset: int, device: str) -> Tensor:
    """The array's values, in a view with these strides."""
    bits = torch.from_numpy(array.view(f"i{array.itemsize}").copy())
    extent = sum(max(size - 1, 0) * stride for size, stride in zip(array.shape, strides))
    memory = torch.zeros(offset + extent + 1, dtype=bits.dtype, device=device)
    distinct = tuple(slice(None if stride else 1) for stride in strides)
    memory.as_strided(array.shape, strides, offset)[distinct] = bits[distinct].to(device)
    return memory.view(getattr(torch, array.dtype.name)).as_strided(array.shape, strides, offset)


def array_of(tensor: Tensor) -> Any:
    values = tensor.detach().resolve_neg().cpu()
    name = str(values.dtype).removeprefix("torch.")
    if hasattr(np, name):
        return values.numpy()
    import ml_dtypes

    return values.float().numpy().astype(getattr(ml_dtypes, name))
