"""Fused functions as people give them to `check`: a plain reference, with right and subtly wrong kernels for it."""

from acl_validate.selfcheck.fused import attention, linear, losses, norms, sequences, updates
from acl_validate.selfcheck.fused.function import Fused

FUSED: dict[str, Fused] = {
    function.name: function
    for module in (linear, norms, attention, losses, sequences, updates)
    for function in module.FUNCTIONS
}
