"""The bound that is derived from a reference: run it many times while each step loses what a kernel may lose there."""

from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.derived.spread import derive

__all__ = ["Noise", "derive"]
