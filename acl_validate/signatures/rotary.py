"""Rotary position embedding that works out its own angles. `rotary_embedding` takes them as tables."""

from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Int, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_finite, require_positive, require_shapes
from acl_validate.signatures.signature import Input, Signature


def _under(*scalings: str) -> Any:
    return lambda scaling: scaling in scalings


# The names are those of `rope_scaling` in a model's config.json, where `base` is rope_theta, `scaling` is rope_type and
# `original_context` is original_max_position_embeddings.
_ATTRIBUTES: dict[str, Attribute] = {
    "base": Real(10000.0),
    "rotary_dim": Int(0, minimum=0),  # how many features of each head are rotated; 0 stands for all
    "interleaved": Flag(False),  # the pairs are (2i, 2i + 1) as in GPT-J, and not (i, i + R/2) as in GPT-NeoX
    "scaling": Choice("none", values=("none", "linear", "llama3", "yarn")),
    "factor": Real(1.0, minimum=1, applies=_under("linear", "llama3", "yarn")),
    "original_context": Int(8192, minimum=1, applies=_under("llama3", "yarn")),
    "low_freq_factor": Real(1.0, applies=_under("llama3")),
    "high_freq_factor": Real(4.0, applies=_under("llama3")),
    "beta_fast": Real(32.0, applies=_under("yarn")),
    "beta_slow": Real(1.0, applies=_under("yarn")),
    "truncate": Flag(True, applies=_under("yarn")),  # the ramp starts and ends at whole pairs
    "attention_factor": Real(0.0, minimum=0, applies=_under("yarn")),  # 0 stands for 1 + 0.1 log(factor)
}


def _rotated(x: Shape, positions: Shape, base: float, rotary_dim: int, scaling: str, **options: Any) -> Shape:
    require(len(x) == 4, f"x must be (N, H, L, E), not {shape_text(x)}")
    require_shapes({"positions": positions}, positions=(x[0], x[2]))
    rotated = rotary_dim or x[3]
    require(rotated % 2 == 0, f"features are rotated in pairs, so rotary_dim must be even, not {rotated}")
    require(rotated <= x[3], f"rotary_dim is {rotated}, but x has {x[3]} features")
    require(base > 1, "base must be above 1")
    require_finite(base=base, factor=options["factor"], attention_factor=options["attention_factor"])
    for low, high in (("low_freq_factor", "high_freq_factor"), ("beta_slow", "beta_fast")):
        require_positive(**{low: options[low], high: options[high]})
        require(options[low] < options[high], f"{low} must be below {high}")
    for name, kind in _ATTRIBUTES.items():
        is_in_use = kind.applies is None or kind.applies(scaling)
        require(is_in_use or options[name] == kind.default, f"{name} means nothing under scaling={scaling}")
    return x


define(Signature("rope", ["x", Input("positions", dtype="int64")], _ATTRIBUTES, dtypes=MODEL_FLOATS, output=_rotated))
