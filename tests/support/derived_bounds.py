"""Judging outputs under the bound that is derived from a reference, without a fixture."""

import numpy as np

from acl_validate.core.dtypes import DTYPES
from acl_validate.tolerance.compare import compare
from acl_validate.tolerance.derived.references import expect
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.rules import Encoding


def normal(dtype, **shapes):
    draw = np.random.default_rng(0)
    return {name: draw.normal(size=shape).astype(DTYPES[dtype].storage) for name, shape in shapes.items()}


class Judge:
    def __init__(self, reference, inputs, dtype, arrays="numpy", output_types=(), **declared):
        self.precision = Precision(DTYPES[dtype], random_terms=True, **declared)
        self.expected = expect(
            reference,
            inputs,
            self.precision,
            arrays,
            input_types={name: DTYPES[a.dtype.name] for name, a in inputs.items() if isinstance(a, np.ndarray)},
            output_types=[DTYPES[name] for name in output_types],
        )
        self.values = [expected.value for expected in self.expected]

    def comparisons(self, *outputs):
        outputs = [np.asarray(output) for output in outputs]
        with np.errstate(all="ignore"):
            return [
                compare(outputs, at, expected, Encoding(DTYPES[output.dtype.name]), self.precision, statistical=True)
                for at, (output, expected) in enumerate(zip(outputs, self.expected, strict=True))
            ]

    def faults(self, *outputs):
        return [found.describe() for found in self.comparisons(*outputs) if not found.passed]

    def unchecked(self, *outputs):
        return sum(found.unchecked for found in self.comparisons(*outputs))
