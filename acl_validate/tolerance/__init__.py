"""How close is right: explicit policies, derived error bounds, and the comparison."""

from acl_validate.core.policies import Absolute, Exact, Relative, Ulp
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.sums import summation

__all__ = ["Absolute", "Exact", "Expected", "Precision", "Relative", "Ulp", "summation"]
