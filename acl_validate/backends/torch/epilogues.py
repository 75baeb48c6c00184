"""A bias and gelu, which a compiler fuses."""

from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS


@implements("bias_gelu", dtypes=FLOATS, strided=True)
def bias_gelu(x: Tensor, bias: Tensor, approximate: str) -> Tensor:
    return functional.gelu(x + bias, approximate=approximate)
