"""Keeping the real inputs of layers in files, so that memory holds only the tensors that a walk still needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acl_validate.core.case import Capture, Case
from acl_validate.core.dtypes import Array, DType
from acl_validate.core.errors import UsageError
from acl_validate.fixtures.inputs.captures import digest_of
from acl_validate.importers.layers.calls import Call
from acl_validate.signatures.cases import make_case, row_of


@dataclass(frozen=True)
class TensorFolder:
    """A file is named for the digest of its values, so a tensor that several layers read is written once."""

    path: Path

    def case_of(self, call: Call) -> Case:
        """The call's case, with its inputs as captures."""
        case = call.case
        if call.inputs is None:
            return case
        captures = {name: self._kept(call.inputs[name], tensor.dtype) for name, tensor in case.inputs.items()}
        return make_case(case.op, row_of(case), captures)

    def _kept(self, values: Array, dtype: DType) -> Capture:
        array = np.asarray(values, dtype.storage, order="C")
        digest = digest_of(array)
        file = self.path.resolve() / f"{digest}.npy"
        try:
            if not file.exists():
                self.path.mkdir(parents=True, exist_ok=True)
                # A file that was cut short must not pass for a whole one later.
                with file.with_suffix(".part").open("wb") as stream:
                    np.save(stream, _as_numpy_saves(array))
                file.with_suffix(".part").replace(file)
        except OSError as error:
            raise UsageError(f"cannot keep its tensors in {self.path}: {error.strerror or error}") from None
        return Capture(digest, str(file))


def _as_numpy_saves(array: Array) -> Array:
    """The types that NumPy lacks go as bare bytes."""
    return array if array.dtype.isbuiltin == 1 else array.view(f"V{array.itemsize}")
