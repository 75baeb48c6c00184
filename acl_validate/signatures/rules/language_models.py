"""What the layers of language models share: their types, and the options of a gated activation."""

from acl_validate.signatures.attributes import Attribute, Real

MODEL_FLOATS = ("float32", "float16", "bfloat16")

# gpt-oss has alpha=1.702, limit=7 and up_offset=1.
SWIGLU: dict[str, Attribute] = {
    "alpha": Real(1.0, minimum=0),  # the gate's activation is g sigmoid(alpha g)
    "limit": Real(0.0, minimum=0),  # if not 0, the gate is first held below it, and `up` within it on both sides
    "up_offset": Real(0.0),  # added to `up` after that
}
