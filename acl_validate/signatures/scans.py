"""Running sums along one axis."""

from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Flag, Int
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import from_front
from acl_validate.signatures.signature import Signature


def _like_x(x: Shape, axis: int) -> Shape:
    from_front([axis], len(x))
    return x


define(
    Signature(
        "cumsum",
        ["x"],
        {
            "axis": Int(-1),
            "exclusive": Flag(False),  # each sum leaves out its own element
            "reverse": Flag(False),  # the sums run from the end
        },
        dtypes=(*FLOATS, "int32", "int64"),
        output=_like_x,
    )
)
