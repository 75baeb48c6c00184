"""Choosing cases and tolerances in a test file of your own.

pytest test_with_pytest.py
"""

import numpy as np
import pytest

from acl_validate import Backend, Relative, cases
from acl_validate.datasets import SmallBroadcastDataset, make

backend = Backend("mine")


@backend.kernel("div", dtypes=["float32", "float16"])
def div(x, y):
    return x * np.reciprocal(y)


@pytest.mark.parametrize("case", cases("div", SmallBroadcastDataset() * make("dtype", ["float32", "float16"])), ids=str)
def test_div(case, validate):
    validate(case, backend)


@pytest.mark.parametrize("case", cases("div", make("x", [(4, 33)]) * make("y", [(33,), (4, 1)])), ids=str)
def test_div_within_a_tolerance_of_our_own(case, validate):
    validate(case, backend, tolerance=Relative(1e-6))
