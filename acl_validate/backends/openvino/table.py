"""The table of OpenVINO's operators. Each function takes nodes and attributes, and returns the nodes that it builds.

A compilation costs far more than a call. So an operator is declared in float32, and in another type only where the
plug-in has other code for it. Three options are the adapter's:

- `lowers`: which of the operator's tensors a device holds in its inference precision.
- `weights` and `dynamic` shape the models of `openvino:plain` alone. `weights` names the inputs that are constants
  there. With `dynamic` the parameters have a rank but no sizes, so that one compiled model serves many cases.
"""

from collections.abc import Callable
from typing import Any

from acl_validate.backends.table import Table

Builder = Callable[..., Any]

# For the operators that the CPU plug-in's Graph::EnforceInferencePrecision names. Others, when alone, keep float32.
FACTORS, THROUGHOUT = ("inputs",), ("inputs", "outputs")

TABLE = Table(__package__, lowers=(), weights=(), dynamic=False)
builder = TABLE.add

# The specification gives NaN no place in the order of a maximum or minimum, and says of TopK that it is left to the
# implementation. In the kernels that declare this, the result depends on where the NaN lies.
UNORDERED_NAN: dict[str, Any] = {"nan": "unchecked"}
