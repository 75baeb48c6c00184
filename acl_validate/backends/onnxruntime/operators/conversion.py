"""The runtime converts bfloat16 and float8 too, which the standard backend leaves out by default."""

from acl_validate.backends.onnxruntime.operators import OWN
from acl_validate.core.dtypes import FLOAT8S
from acl_validate.signatures.conversion import CASTABLE, CODES

OWN.limit("quantize", dtypes=["float32"])
OWN.limit("dequantize", dtypes=(*CODES, "int32", *FLOAT8S))
OWN.limit("cast", dtypes=CASTABLE)
OWN.limit("cast", name="float8", dtypes=CASTABLE)
