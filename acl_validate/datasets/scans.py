"""Shapes and options of running sums. The stock rows are those of every operator with one axis."""

from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.geometry.reduced_axes import draw_rows


def draw_scan(d: Draw) -> Columns:
    return draw_rows(d, 2) | d.attrs("exclusive", "reverse")
