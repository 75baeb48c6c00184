"""A fused function, and how its kernels are made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType

DTYPE_NAMES = ("float32", "float16", "bfloat16")
RIGHT_KERNELS = ("eager", "fused", "reordered")

ONLY_FLOAT32 = ("float32",)  # for a fault that is smaller than a rounding in 16 bits
ONLY_16_BITS = ("float16", "bfloat16")


@dataclass(frozen=True)
class Variant:
    """Which kernel to be. `variant == "reordered"` asks for its name."""

    name: str
    dtype: DType

    def __eq__(self, name: object) -> bool:
        return self.name == name

    def __hash__(self) -> int:
        return hash(self.name)

    def stored(self, values: Array) -> Array:
        """After a trip through memory in the case's type."""
        return values.astype(self.dtype.storage).astype(np.float32)

    def narrowed(self, values: Array) -> Array:
        """The same in 16 bits, even where the case has more."""
        return values.astype(np.float16).astype(np.float32) if self.dtype.name == "float32" else self.stored(values)


@dataclass(frozen=True)
class Fused:
    name: str
    reference: Callable[..., Any]
    kernel: Callable[..., Any]
    """Takes a `Variant`, and then what the reference takes. Its floats are float32, both ways."""
    shapes: Mapping[str, str]
    faults: Sequence[str]
    """Variants that are wrong in every type."""
    faults_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those that are wrong only in some, with the types."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments of `check`."""

    def faults_for(self, dtype: str) -> list[str]:
        return [*self.faults, *(fault for fault, dtypes in self.faults_in.items() if dtype in dtypes)]

    def variant(self, name: str, dtype: str) -> Callable[..., Any]:
        """The kernel of that name, on arrays of that type."""
        variant = Variant(name, DTYPES[dtype])

        def as_float32(array: Array) -> Array:
            if array.dtype != variant.dtype.storage:
                return array
            return _Eager.of(array, variant) if name == "eager" else array.astype(np.float32)

        def kernel(*inputs: Array, **scalars: Any) -> tuple[Array, ...]:
            given = map(as_float32, inputs)
            with np.errstate(all="ignore"):
                found = (
                    self.reference(*given, **scalars) if name == "eager" else self.kernel(variant, *given, **scalars)
                )
                return tuple(_output(output, variant) for output in (found if isinstance(found, tuple) else (found,)))

        return kernel


def _output(values: Any, variant: Variant) -> Array:
    values = np.asarray(values)
    if values.dtype.kind != "f":
        return values
    if variant == "truncates":
        step = variant.dtype.spacing(values.astype(np.float64))
        values = np.trunc(values / step) * step
    return values.astype(variant.dtype.storage)


class _Eager(np.ndarray):
    """Computes as a framework does: each operation in float32, and its result stored in the case's type."""

    variant: Variant

    @classmethod
    def of(cls, values: Any, variant: Variant) -> Any:
        values = np.asarray(values)
        if values.dtype.kind in "iub":
            return values
        array = variant.stored(values).view(cls)
        array.variant = variant
        return array

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, _Eager):
            self.variant = source.variant

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return self.of(getattr(ufunc, method)(*map(_plain, inputs), **options), self.variant)

    def __array_function__(self, function: Callable[..., Any], _: Any, args: Any, options: Any) -> Any:
        found = function(*map(_plain, args), **options)
        return (
            [self.of(part, self.variant) for part in found] if isinstance(found, list) else self.of(found, self.variant)
        )

    def mean(self, *args: Any, **options: Any) -> Any:
        return np.mean(self, *args, **options)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        """A cast to float32 ends the storing."""
        return np.asarray(self).astype(dtype)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(part) for part in value]
    return np.asarray(value) if isinstance(value, _Eager) else value
