"""The table of ggml's kernels. Each function takes a `Graph`, and then a kernel's usual parameters."""

from acl_validate.backends.table import Table

TABLE = Table(f"{__package__}.kernels")
implements = TABLE.add

SINGLE, HALVES = ("float32",), ("float32", "float16")
FLOATS = (*HALVES, "bfloat16")
RANKS = {"rank": (1, 2, 3, 4)}
