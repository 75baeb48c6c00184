"""What ONNX Runtime has beyond the standard operators, and where it has less. Every module here is imported."""

from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.backends.onnx.table import Table
from acl_validate.signatures.rules.data_movement import MOVABLE

OWN = Table(__name__, base=STANDARD)

CONTRIB = "com.microsoft"  # the domain of its own nodes

SINGLE = ("float32", "float16")  # most float16 kernels cast to float32 and back
DOUBLE = (*SINGLE, "float64")
TYPES = tuple(dtype for dtype in MOVABLE if dtype != "bfloat16")
