"""What is done with a model's logits: the filters of sampling, and the loss of training."""

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Int, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_finite, require_positive, require_shapes
from acl_validate.signatures.signature import Input, Signature


def _filtered(logits: Shape, p: float = 1.0, temperature: float = 1.0) -> Shape:
    require(len(logits) == 2, f"logits must be (rows, vocabulary), not {shape_text(logits)}")
    require(p <= 1, f"p is a probability, so it cannot be {p:g}")
    require_positive(temperature=temperature)
    return logits


# A filter returns the logits, with -inf for each token that it drops. `temperature` affects only which those are.
_BY_PROBABILITY: dict[str, Attribute] = {"p": Real(minimum=0), "temperature": Real(1.0)}
define(Signature("top_k_filter", ["logits"], {"k": Int(minimum=1)}, dtypes=MODEL_FLOATS, output=_filtered))
define(Signature("top_p_filter", ["logits"], _BY_PROBABILITY, dtypes=MODEL_FLOATS, output=_filtered))
define(Signature("min_p_filter", ["logits"], _BY_PROBABILITY, dtypes=MODEL_FLOATS, output=_filtered))


def _losses(logits: Shape, targets: Shape, reduction: str, label_smoothing: float, softcap: float) -> Shape:
    _filtered(logits)
    require_shapes({"targets": targets}, targets=logits[:1])
    require(label_smoothing <= 1, f"label_smoothing is a share, so it cannot be {label_smoothing:g}")
    require_finite(softcap=softcap)
    return targets if reduction == "none" else ()


define(
    Signature(
        "cross_entropy",
        ["logits", Input("targets", dtype="int64")],
        {
            "reduction": Choice("none", values=("none", "mean", "sum")),
            "ignore_index": Int(-100),
            "label_smoothing": Real(0.0, minimum=0),
            "softcap": Real(0.0, minimum=0),  # if not 0, a logit s first becomes softcap tanh(s / softcap)
        },
        dtypes=MODEL_FLOATS,
        output=_losses,
    )
)
