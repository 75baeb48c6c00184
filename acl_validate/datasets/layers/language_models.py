"""The sizes of real language models, and the choices that several of their layers draw alike."""

from collections.abc import Mapping
from typing import Any

from acl_validate.datasets.draw import Columns, Draw

HEAD_SIZES = (32, 40, 64, 72, 80, 96, 128, 160, 192, 256)
HIDDEN_WIDTHS = (384, 768, 1024, 1280, 2048, 2560, 4096, 5120, 8192, 16_384)
INNER_WIDTHS = (3072, 11_008, 14_336)
VOCABULARIES = (32_000, 50_257, 128_256, 151_936, 262_144)
ENOUGH_ROWS = 40  # for the gain check to count


def allowed(d: Draw, options: Mapping[str, Any]) -> Columns:
    """Those of the attributes' values that the kernel takes."""
    return {name: value for name, value in options.items() if d.allows(name, value)}


def taken(d: Draw, inputs: Columns) -> Columns:
    """Those of the optional inputs that the kernel names."""
    return {name: shape for name, shape in inputs.items() if name in d.kernel.takes}


def some_of(d: Draw, inputs: Columns) -> Columns:
    """Each optional input is there or not, as a factor of the design."""
    return {name: shape for name, shape in inputs.items() if d.has(name)}


def swiglu_options(d: Draw) -> Columns:
    return {
        "alpha": d.attr("alpha", (1.0, 1.0, 1.702)),
        "limit": d.attr("limit", (0.0, 0.0, 7.0, 2.5)),
        "up_offset": d.attr("up_offset", (0.0, 0.0, 1.0)),
    }
