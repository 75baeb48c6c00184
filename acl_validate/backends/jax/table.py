"""The table of JAX's operators: functions of JAX arrays, whose tensors are traced and whose attributes are static.

Every new shape is a compilation, which costs far more than the call. So an operator is declared in float32, and in
another type only where XLA or JAX takes another path for it.
"""

from collections.abc import Callable
from typing import Any

from acl_validate.backends.table import Table

Function = Callable[..., Any]

TABLE = Table(__package__)
traced = TABLE.add
