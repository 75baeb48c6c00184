"""Is this ML kernel right? The names here load on first use, so importing the package costs nothing."""

import importlib

from acl_validate.core.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from acl_validate.backends.backend import Backend as Backend
    from acl_validate.backends.onnx import onnx_backend as onnx_backend
    from acl_validate.backends.torch import torch_backend as torch_backend
    from acl_validate.checking.api import check as check
    from acl_validate.core.case import Case as Case
    from acl_validate.core.errors import Unsupported as Unsupported
    from acl_validate.core.errors import UsageError as UsageError
    from acl_validate.core.policies import Absolute as Absolute
    from acl_validate.core.policies import Exact as Exact
    from acl_validate.core.policies import Relative as Relative
    from acl_validate.core.policies import Ulp as Ulp
    from acl_validate.core.shapes import TensorShape as TensorShape
    from acl_validate.fixtures.fixture import Fixture as Fixture
    from acl_validate.fixtures.suite import cases as cases
    from acl_validate.importers.torch.blaming import blame_module as blame_module
    from acl_validate.importers.torch.running import run_module as run_module
    from acl_validate.runner.places import Place as Place
    from acl_validate.runner.places import find_kernels as find_kernels
    from acl_validate.signatures.cases.descriptions import case_from_description as case_from_description

_HOMES = {
    "Absolute": "core.policies",
    "Backend": "backends.backend",
    "Case": "core.case",
    "Exact": "core.policies",
    "Fixture": "fixtures.fixture",
    "Place": "runner.places",
    "Relative": "core.policies",
    "TensorShape": "core.shapes",
    "Ulp": "core.policies",
    "Unsupported": "core.errors",
    "UsageError": "core.errors",
    "case_from_description": "signatures.cases.descriptions",
    "cases": "fixtures.suite",
    "check": "checking.api",
    "find_kernels": "runner.places",
    "run_module": "importers.torch.running",
    "blame_module": "importers.torch.blaming",
    "torch_backend": "backends.torch",
    "onnx_backend": "backends.onnx",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("datasets", "reference", "signatures", "tolerance"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "datasets", "reference", "signatures", "tolerance"]
