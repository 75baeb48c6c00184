"""Checks `torch.compile` of selfcheck's fused functions against their own uncompiled form.

Usage: check_compiled.py DTYPE [FUNCTION...]

Compiling is dear, so each function runs at one odd shape, on every pattern of data.
"""

import sys

import torch

from acl_validate import check
from acl_validate.checking.problem import read_problem
from acl_validate.checking.shapes import nearest
from acl_validate.selfcheck.fused import FUSED
from acl_validate.selfcheck.fused.torch_references import torch_reference

_SIZES = (3, 37, 5, 19, 7)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    dtype, *names = sys.argv[1:]
    reports = []
    for name in names or FUSED:
        reference, options = torch_reference(name), {"shapes": FUSED[name].shapes, **FUSED[name].options}
        allowed = read_problem(name, reference, **options).sizes
        options["sizes"] = {size: nearest(allowed[size], wanted) for size, wanted in zip(allowed, _SIZES)}
        kernel = torch.compile(reference, fullgraph=True)
        options |= {"dtypes": dtype, "arrays": "torch", "in_process": True, "raises": False}
        reports.append(check(kernel, reference, **options))
        print(reports[-1], flush=True)
    return 0 if all(reports) else 1


if __name__ == "__main__":
    sys.exit(main())
