"""What follows a matrix product in a transformer, as one kernel."""

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Choice
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import require_vectors
from acl_validate.signatures.signature import Signature


def _like_x(x: Shape, bias: Shape) -> Shape:
    require(x, "x needs at least one axis")
    require_vectors(x[-1], bias=bias)
    return x


# ONNX Runtime's BiasGelu, and with "tanh" its FastGelu.
define(Signature("bias_gelu", ["x", "bias"], {"approximate": Choice("none", values=("none", "tanh"))}, output=_like_x))
