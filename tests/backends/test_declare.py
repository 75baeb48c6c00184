"""Changing declarations afterwards, settings, and which inputs are constants."""

import pytest

from acl_validate import Backend, UsageError
from acl_validate.backends.current_call import constants
from acl_validate.fixtures.suite import suite
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import InProcess
from acl_validate.signatures.cases import parse_id
from acl_validate.signatures.kernels.manifest import Manifest


def product_backend(seen=None):
    backend = Backend("mine")

    @backend.kernel("matmul", dtypes=["float32", "float64"], constants=True)
    def matmul(a, b):
        seen.append(constants())
        return a @ b

    return backend


def test_declare_changes_options_and_narrows_types():
    backend = product_backend()
    backend.declare("mat*", ulps=2, dtypes=["float64", "float16"], only={"rank": [2]})
    (kernel,) = backend._manifest().kernels
    assert (kernel.ulps, kernel.dtypes, kernel.only) == (2, ("float64",), {"rank": [2]})
    backend.declare("matmul", dtypes=[])
    assert backend._manifest().kernels == ()


@pytest.mark.parametrize(
    ("op", "options", "cause"),
    [("conv", {}, "conv"), ("matmul", {"ulp": 1}, "ulps"), ("matmul", {"kernel": "x"}, "kernel"),
     ("matmul", {"ulps": -1}, "negative")],
)  # fmt: skip
def test_declare_names_a_mistake(op, options, cause):
    with pytest.raises(UsageError, match=cause):
        product_backend().declare(op, **options)


def test_settings_reach_the_manifest():
    backend = product_backend()
    backend.settings["optimisation"] = "all"
    assert Manifest.from_json(backend._manifest().to_json()).settings == {"optimisation": "all"}


@pytest.mark.parametrize(("data", "expected"), [("", {"b"}), ("+fed", set()), ("+fed+constant.a", {"a"})])
def test_a_kernel_learns_which_inputs_are_constants(data, expected):
    seen = []
    result = Runner(InProcess(product_backend(seen))).run(
        parse_id(f"matmul:float32:NCHW:a=2x3:b=3x4:data=random{data}"), 0
    )
    assert (result.status, seen) == ("pass", [expected])


def test_some_stock_cases_feed_the_weights():
    (kernel,) = product_backend()._manifest().kernels
    fed = ["fed" in case.modifiers for case in suite(kernel, dtypes=["float32"])]
    assert 20 < sum(fed) < len(fed) / 2
