"""A residual addition, fused with the normalisation that follows it."""

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_finite, require_shapes, require_vectors
from acl_validate.signatures.signature import Input, Output, Signature

_SCALE, _BIAS = Input("scale", optional=True), Input("bias", optional=True)
_X_BIAS = Input("x_bias", optional=True, constant=True)  # that of the layer that made x; it joins the sum

_ATTRIBUTES: dict[str, Attribute] = {
    "epsilon": Real(1e-5, minimum=0),
    "scale_offset": Real(0.0, applies=lambda scale: scale is not None),  # added to `scale`; Gemma's is 1
    "residual_dtype": Choice("same", values=("same", "float32")),  # also the type of the sum that is returned
    "return_sum": Flag(True),  # a second output: the sum, which is the next layer's residual
}


def _outputs(
    x: Shape,
    residual: Shape,
    scale: Shape | None,
    x_bias: Shape | None,
    epsilon: float,
    scale_offset: float,
    residual_dtype: str,
    return_sum: bool,
    dtype: str,
    bias: Shape | None = None,
) -> list[Output]:
    require(len(x) > 0, "x needs an axis to normalise along")
    require_shapes({"residual": residual}, residual=x)
    require_vectors(x[-1], scale=scale, bias=bias, x_bias=x_bias)
    require_finite(epsilon=epsilon, scale_offset=scale_offset)
    require(scale is not None or scale_offset == 0, "scale_offset needs a scale")
    require(residual_dtype != dtype, f"write residual_dtype=same for {dtype}")
    total = Output(x, None if residual_dtype == "same" else residual_dtype)
    return [Output(x), total] if return_sum else [Output(x)]


for _op, _parameters in (("add_rms_norm", (_SCALE, _X_BIAS)), ("add_layer_norm", (_SCALE, _BIAS, _X_BIAS))):
    define(Signature(_op, ["x", "residual", *_parameters], _ATTRIBUTES, dtypes=MODEL_FLOATS, output=_outputs))
