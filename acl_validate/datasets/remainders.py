"""Operands of a remainder. The stock rows are those of every operator that broadcasts."""

from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.geometry.broadcasting import draw_pair


def draw_remainder(d: Draw) -> Columns:
    return draw_pair(d) | d.attrs("sign")
