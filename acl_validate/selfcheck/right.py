"""Every family's right kernels as one backend, for the fuzzer: `--backend acl_validate.selfcheck.right:backend`."""

import importlib

from acl_validate.backends.backend import Backend
from acl_validate.selfcheck.kernels import RIGHT
from acl_validate.signatures.registry import family_of, operators

backend = Backend("right")

for _family in dict.fromkeys(filter(None, map(family_of, operators()))):
    _seeded = importlib.import_module(f"{__package__}.kernels.{_family}").backend
    backend._kernels += [kernel for kernel in _seeded._kernels if kernel.declaration.name.startswith(f"{RIGHT}/")]
