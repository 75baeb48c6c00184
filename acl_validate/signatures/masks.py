"""Making and applying masks: triangles of a matrix, the place of a maximum, and values that are not finite."""

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Choice, Flag, Int
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.requirements import from_front
from acl_validate.signatures.signature import Output, Signature


def _matrices(x: Shape) -> Shape:
    require(len(x) >= 2, f"x needs at least two axes, not {shape_text(x)}")
    return x


def _rows(x: Shape, axis: int) -> Shape:
    from_front([axis], len(x))
    return x


def _bools(x: Shape) -> Output:
    return Output(x, "bool")


define(Signature("trilu", ["x"], {"upper": Flag(True), "diagonal": Int(0)}, dtypes=MOVABLE, output=_matrices))
define(Signature("hardmax", ["x"], {"axis": Int(-1)}, output=_rows))
define(Signature("is_nan", ["x"], output=_bools))
define(Signature("is_inf", ["x"], {"sign": Choice("any", values=("any", "positive", "negative"))}, output=_bools))
