"""Functions of one tensor, and cast."""

from functools import partial

import openvino.opset15 as ops

from acl_validate.backends.openvino.fused import ACTIVATIONS
from acl_validate.backends.openvino.nodes import real
from acl_validate.backends.openvino.table import builder
from acl_validate.backends.table import unary
from acl_validate.core.policies import Absolute

_builder = partial(builder, dynamic=True)
_TYPES = {"float32": "f32", "float16": "f16", "int32": "i32", "int8": "i8", "uint8": "u8", "bool": "boolean"}

for _op in ("relu", "relu6", "sigmoid", "tanh", "softplus", "hard_swish", "abs", "sqrt"):
    _builder(_op)(unary(ACTIVATIONS[_op]))
for _op in ("exp", "log", "sin", "cos", "floor", "sign"):
    _builder(_op)(unary(getattr(ops, _op)))
# jit_erf_emitter, in the plug-in's jit_eltwise_emitters.cpp, gives 1 - t p(t) exp(-x^2) with t = 1 / (1 + 0.3275911 x).
# So its error is absolute. The formula itself is off by 1.4e-7. It magnifies the two roundings of t 3.5 times, and
# seven more steps are rounded near 1: that adds 14 u.
_builder("erf", tolerance=Absolute(1.4e-7 + 14 * 2**-24))(unary(ops.erf))
_builder("neg")(unary(ops.negative))
_builder("ceil")(unary(ops.ceiling))

_builder("clamp")(lambda x, low, high: ops.clamp(x, low, high))
_builder("leaky_relu")(ACTIVATIONS["leaky_relu"])
_builder("swish")(ACTIVATIONS["swish"])
_builder("elu")(lambda x, alpha: ops.elu(x, alpha))
_builder("hard_sigmoid")(lambda x, alpha, beta: ops.hard_sigmoid(x, real(alpha), real(beta)))
_builder("gelu")(lambda x, approximate: ops.gelu(x, "TANH" if approximate == "tanh" else "ERF"))
_builder("round")(lambda x, ties: ops.round(x, "half_to_even" if ties == "even" else "half_away_from_zero"))
_builder("cast", list(_TYPES), only={"to": list(_TYPES)})(lambda x, to: ops.convert(x, _TYPES[to]))
