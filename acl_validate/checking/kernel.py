"""The backend of a check: one kernel, which calls the user's function."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from acl_validate.backends.backend import Backend
from acl_validate.checking.calls import Caller, Scalar, as_tuple, with_gradients
from acl_validate.core.dtypes import DTYPES, storage_name
from acl_validate.signatures.attributes import Attribute
from acl_validate.signatures.registry import operators, register
from acl_validate.signatures.signature import Signature


class OutputType(NamedTuple):
    dtype: str
    others: Sequence[str] = ()  # the kernel may return these too, and they are converted


@dataclass(frozen=True)
class Adapter:
    """All that the kernel's process needs besides the function. It holds nothing of the reference."""

    op: str
    inputs: Sequence[str]
    upstream: Sequence[str]  # the further inputs that hold the gradients of the outputs
    gradients: Sequence[int]
    scalars: Sequence[Scalar]
    attributes: Mapping[str, Attribute]
    outputs: Mapping[str, Sequence[OutputType]]  # by the case's dtype
    arrays: str
    device: str
    takes_out: bool
    declarations: Mapping[str, Any]

    def backend(self, function: Any) -> Backend:
        dtypes = list(self.outputs)
        if self.op not in operators():
            register(Signature(self.op, [*self.inputs, *self.upstream], self.attributes, dtypes=dtypes))
        caller = Caller(function, self.scalars, self.device)

        def kernel(**given: Any) -> Any:
            return self._call(caller, given)

        takes = [*self.inputs, *self.upstream, *self.attributes, "dtype", *["out"] * self.takes_out]
        parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in takes]
        kernel.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        backend = Backend(self.op, target=self.device)
        backend.kernel(self.op, dtypes=dtypes, arrays=self.arrays, **self.declarations)(kernel)
        return backend

    def _call(self, caller: Caller, given: Mapping[str, Any]) -> Any:
        dtype, inputs = given["dtype"], [given[name] for name in self.inputs]
        scalars = {scalar.name: scalar.value_in(given) for scalar in self.scalars}
        if self.takes_out:
            return caller(inputs, scalars, dtype, out=given["out"])
        if self.gradients:
            upstream = [given[name] for name in self.upstream]
            outputs = with_gradients(lambda leaves: caller(leaves, scalars, dtype), inputs, self.gradients, upstream)
        else:
            outputs = as_tuple(caller(inputs, scalars, dtype))
        types = self.outputs[dtype]
        return tuple(map(self._converted, outputs, types)) if len(outputs) == len(types) else outputs

    def _converted(self, output: Any, wanted: OutputType) -> Any:
        """Anything else is left as it is, for the runner to refuse."""
        if self.arrays == "torch":
            import torch

            is_other = isinstance(output, torch.Tensor) and str(output.dtype).removeprefix("torch.") in wanted.others
            return output.to(getattr(torch, wanted.dtype)) if is_other else output
        if isinstance(output, bool | int | float):
            return np.asarray(output, DTYPES[wanted.dtype].storage)
        is_other = isinstance(output, np.ndarray | np.generic) and storage_name(output.dtype) in wanted.others
        return output.astype(DTYPES[wanted.dtype].storage) if is_other else output
