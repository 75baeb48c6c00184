"""What there is to know of a block format. Decoding, encoding, drawing and bounds all work from this one record."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from acl_validate.signatures.formats.fields import Field


@dataclass(frozen=True)
class Format:
    """A weight is scale * sub_scale * (code - zero) + minimum * sub_minimum, less the parts that the format lacks.

    A field with fewer items than the block has weights gives each item to an equal run of them.
    """

    size: int
    """The bytes of a block. Where the scales come apart, the codes are a plain stream and this is one byte of it."""
    codes: Field
    _: KW_ONLY
    zero: int = 0
    scale: Field | None = None
    """None if the scales are floats in the input `scales`, one for each `block_size` weights."""
    sub_scales: Field | None = None
    minimum: Field | None = None
    sub_minimums: Field | None = None
    split_block: int | None = None
    """If `scale` is a byte of the input `scales` and not part of the block: the weights that share one."""
    zero_points: str | None = None
    """The dtype of the input `zero_points`, if that may replace `zero`."""
    rule: Literal["peak", "magnitude", "range", "power"] = "magnitude"
    """How a plain encoder finds a scale: the weight of greatest size gets the lowest code, or the highest of its sign;
    or the codes span the weights; or the largest weight gets the codes' top binade."""
    encoder: Literal["defined", "free_scale", "searched"] = "defined"
    """What a right encoder must do: follow `rule`; pick any good scale, and the nearest codes; or only come close."""

    @property
    def is_grouped(self) -> bool:
        return self.scale is None

    @property
    def has_own_scales(self) -> bool:
        """Whether they are inside the blocks."""
        return self.scale is not None and self.split_block is None

    def block_length(self, block_size: int, depth: int) -> int:
        """The weights in a block, in rows of that depth. A `block_size` of 0 means the whole row."""
        if self.is_grouped:
            return block_size or max(depth, 1)
        return self.split_block or self.codes.items
