"""The arithmetic that a kernel is entitled to, from the case's dtype and the kernel's declaration."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from acl_validate.core.dtypes import DTYPES, DType
from acl_validate.signatures.kernels.declaration import Declaration

REFERENCE_U = DTYPES["float64"].u


@dataclass(frozen=True)
class Precision:
    dtype: DType
    accumulate: DType | None = None  # as declared
    input_precision: str | None = None
    algorithm: str | None = None
    ulps: float = 0
    requantize: str = "float"
    flush: bool = False
    nan: str = "propagate"  # or "ignore": the reading of NaN that is being tried
    compute: DType | None = None
    summation: str | None = None
    graph: Declaration | None = None  # the kernel of a graph, whose parts give each node its own precision
    random_terms: bool = False  # whether the case's data is known to make the roundings of a sum independent

    @cached_property
    def working(self) -> DType:
        """The float type of single operations: the case's own, float32 for integers and 8-bit floats, or a wider
        one that the kernel declares as `compute`."""
        usual = self.dtype if self.dtype.kind == "float" and self.dtype.storage.itemsize > 1 else DTYPES["float32"]
        return self.compute if self.compute is not None and self.compute.digits > usual.digits else usual

    @cached_property
    def accumulator(self) -> DType:
        """The float type of sums: as declared, or else float32 or wider."""
        if self.accumulate is not None and self.accumulate.kind == "float":
            return self.accumulate
        return DTYPES["float64" if self.working.name == "float64" else "float32"]

    @cached_property
    def u(self) -> float:
        """The relative error of one operation, the kernel's and the float64 reference's together."""
        return self.working.u + REFERENCE_U

    @cached_property
    def sum_u(self) -> float:
        """The same for one operation in the accumulator."""
        return self.accumulator.u + REFERENCE_U

    @property
    def integer_sums(self) -> bool:
        """Whether sums are of integers, and so exact. A quantised kernel may declare a float accumulator instead."""
        return self.dtype.kind != "float" and self.accumulator is not self.accumulate

    @property
    def sums_average_out(self) -> bool:
        """Whether a long sum's error grows as the root of its length. In 16 bits a sum soon stops growing at all."""
        return self.random_terms and self.summation is None and self.accumulator.digits >= DTYPES["float32"].digits

    def flushes(self, dtype: DType) -> bool:
        """Whether subnormal numbers of that type may be taken for zero."""
        return self.flush or dtype.name in ("float32", "float64", "bfloat16")

    def underflow(self, dtype: DType) -> float:
        """The absolute error of one operation in that type whose result is subnormal."""
        return dtype.tiny if self.flushes(dtype) else dtype.tiny * dtype.u


@lru_cache(256)
def precision_of(kernel: Declaration, dtype: str) -> Precision:
    return Precision(
        DTYPES[dtype],
        accumulate=DTYPES[kernel.accumulate] if kernel.accumulate else None,
        input_precision=kernel.input_precision,
        algorithm=kernel.algorithm,
        ulps=kernel.ulps,
        requantize=kernel.requantize,
        flush=kernel.flush,
        nan="ignore" if kernel.nan == "ignore" else "propagate",
        compute=DTYPES[kernel.compute] if kernel.compute else None,
        summation=kernel.summation,
        graph=kernel if kernel.parts else None,
    )
