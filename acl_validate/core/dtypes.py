"""Element types: their names, storage and number formats."""

import importlib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from acl_validate.core.errors import UsageError, unknown

Array: TypeAlias = NDArray[Any]

_EXPONENT_BITS = np.int64(0x7FF << 52)  # of a float64


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    kind: Literal["float", "int", "bool", "quantized"]
    stored_as: str

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return np.dtype(getattr(self._library, self.stored_as))

    @property
    def _library(self) -> Any:
        """Some versions of ml_dtypes take a second to import, so only the types that need it do."""
        return importlib.import_module("ml_dtypes") if self.name in SMALL_FLOATS else np

    @cached_property
    def digits(self) -> int:
        """Bits of precision: a float's significand with its hidden bit, or an integer's value bits."""
        return int(self._library.finfo(self.storage).nmant) + 1 if self.kind == "float" else int(self.max).bit_length()

    @cached_property
    def u(self) -> float:
        """The unit roundoff of a float: the largest relative error of rounding to nearest."""
        return 2.0**-self.digits

    @cached_property
    def tiny(self) -> float:
        """The smallest normal number of a float."""
        return float(self._library.finfo(self.storage).smallest_normal)

    @cached_property
    def max(self) -> Any:
        """The largest finite value, as a Python float or int."""
        if self.kind == "float":
            return float(self._library.finfo(self.storage).max)
        return 1 if self.kind == "bool" else int(np.iinfo(self.storage).max)

    @cached_property
    def min(self) -> Any:
        """The most negative finite value, as a Python float or int."""
        if self.kind == "float":
            return -self.max
        return 0 if self.kind == "bool" else int(np.iinfo(self.storage).min)

    @property
    def symmetric(self) -> bool:
        """Whether a quantised type's zero point is always 0."""
        return self.name.startswith("qsymm")

    @property
    def per_channel(self) -> bool:
        return self.name.endswith("per_channel")

    def spacing(self, values: Array) -> Array:
        """The gap between neighbouring floats of this type (one ULP) at each float64 value."""
        sizes = np.fmin(np.fmax(np.abs(values, dtype=np.float64), self.tiny), self.max)
        powers_of_two: Array = (sizes.view(np.int64) & _EXPONENT_BITS).view(np.float64)
        return powers_of_two * (2 * self.u)

    def round(self, values: Array) -> Array:
        """Round float64 values once to this float type, ties to even, and return them in its storage type."""
        if self.storage.kind != "f" or self.storage.itemsize == 1:
            # ml_dtypes converts through float32, which would round twice.
            step = self.spacing(values)
            values = np.rint(values / step) * step
        return np.asarray(values).astype(self.storage)


SMALL_FLOATS = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
_QUANTIZED_STORAGE = {
    "qasymm8": "uint8",
    "qasymm8_signed": "int8",
    "qsymm8": "int8",
    "qsymm8_per_channel": "int8",
    "qsymm16": "int16",
    "qasymm16": "uint16",
}

# The first of each group is the one that a suite tests hardest.
FLOATS = ("float32", "float16", "bfloat16", "float64")
FLOAT8S = SMALL_FLOATS[1:]
SIGNED = ("int32", "int8", "int16", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
QUANTIZED = ("qasymm8", "qasymm8_signed", "qsymm8", "qsymm16", "qasymm16")

DTYPES: dict[str, DType] = {
    **{name: DType(name, "float", name) for name in FLOATS + FLOAT8S},
    **{name: DType(name, "int", name) for name in INTEGERS},
    "bool": DType("bool", "bool", "bool"),
    **{name: DType(name, "quantized", storage) for name, storage in _QUANTIZED_STORAGE.items()},
}


# The members of ACL's DataType that differ from our names by more than their letter case.
_ACL_NAMES = {
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"s{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    "bf16": "bfloat16",
}


def our_dtype_name(text: str) -> str:
    """float32 for `F32` and `DataType::F32`. Other text only loses its outer spaces and its capitals."""
    word = text.strip().lower().removeprefix("datatype::").removeprefix("datatype.")
    return _ACL_NAMES.get(word, word)


@cache
def storage_name(storage: np.dtype[Any]) -> str:
    """Kept, because NumPy takes microseconds to work out a name."""
    return str(storage)


def find_dtype(value: Any) -> DType:
    """The type with this name, ours or ACL's and in any letter case, or the one for a NumPy type."""
    try:
        name = our_dtype_name(value) if isinstance(value, str) else np.dtype(value).name
    except (TypeError, ValueError, LookupError, OverflowError):  # NumPy reads a table as a structured type
        name = None
    if name not in DTYPES or value is None:
        raise UsageError(unknown("dtype", value, DTYPES))
    return DTYPES[name]


def widen(array: Array) -> Array:
    """Floats as float64; integers and booleans as they are."""
    return array if array.dtype.kind in "iub" else array.astype(np.float64, copy=False)
