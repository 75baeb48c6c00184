"""Functions of one tensor, element by element: the activations on their own, and the usual mathematical ones."""

import math

from acl_validate.core.dtypes import FLOATS, INTEGERS, QUANTIZED, SIGNED
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Attribute, Choice, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import require_finite, require_held
from acl_validate.signatures.rules.rounding import TIES
from acl_validate.signatures.signature import Signature

_REAL = FLOATS + QUANTIZED
_OVERFLOW: dict[str, Attribute] = {"overflow": Choice("wrap", values=("wrap", "saturate"))}  # of integers

_TABLE: dict[str, tuple[tuple[str, ...], dict[str, Attribute]]] = {
    "relu": (FLOATS + SIGNED + QUANTIZED, {}),
    "relu6": (FLOATS + INTEGERS + QUANTIZED, {}),
    # min(max(x, low), high). ONNX's Clip; ACL's bounded relus, with a as high and b (or 0) as low.
    "clamp": (FLOATS + INTEGERS + QUANTIZED, {"low": Real(-math.inf), "high": Real(math.inf)}),
    "leaky_relu": (_REAL, {"slope": Real(0.01)}),  # slope * x below zero
    "elu": (_REAL, {"alpha": Real(1.0)}),  # alpha * (exp(x) - 1) below zero
    "sigmoid": (_REAL, {}),
    # clamp(alpha * x + beta, 0, 1). The defaults are MobileNet's and torch's; ONNX's default alpha is 0.2.
    "hard_sigmoid": (_REAL, {"alpha": Real(1 / 6), "beta": Real(0.5)}),
    "tanh": (_REAL, {}),
    "scaled_tanh": (_REAL, {"a": Real(1.0), "b": Real(1.0)}),  # a * tanh(b * x), ACL's TANH
    "gelu": (_REAL, {"approximate": Choice("none", values=("none", "tanh"))}),  # "none" is the erf form
    "swish": (_REAL, {"beta": Real(1.0)}),  # x * sigmoid(beta * x); torch's silu at the default
    "hard_swish": (_REAL, {}),
    "softplus": (_REAL, {}),
    "linear": (_REAL, {"a": Real(1.0), "b": Real(0.0)}),  # a * x + b
    "abs": (FLOATS + SIGNED + QUANTIZED, _OVERFLOW),
    "neg": (FLOATS + SIGNED + QUANTIZED, _OVERFLOW),
    "square": (FLOATS + INTEGERS + QUANTIZED, _OVERFLOW),
    **{name: (_REAL, {}) for name in ("sqrt", "rsqrt", "reciprocal", "exp", "log", "erf", "sin", "cos")},
    "atan": (FLOATS, {}),
    "floor": (FLOATS, {}),
    "ceil": (FLOATS, {}),
    "round": (FLOATS, {"ties": TIES}),
    "sign": (FLOATS + INTEGERS, {}),
}
UNARY = tuple(_TABLE)


def _clamped(x: Shape, low: float, high: float, dtype: str) -> Shape:
    require(low < math.inf and high > -math.inf, "low must be below +inf, and high above -inf")
    for name, limit in (("low", low), ("high", high)):
        if math.isfinite(limit):
            require_held(name, limit, dtype)
    return x


def _finite(x: Shape, **arguments: object) -> Shape:
    require_finite(**{name: value for name, value in arguments.items() if isinstance(value, float)})
    return x


for _name, (_dtypes, _attributes) in _TABLE.items():
    _output = _clamped if _name == "clamp" else _finite if _attributes else None
    define(Signature(_name, ["x"], _attributes, dtypes=_dtypes, output=_output))
