"""The remainder of a division. Operands broadcast by NumPy's rule."""

from acl_validate.core.dtypes import FLOATS, INTEGERS
from acl_validate.signatures.attributes import Choice
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.broadcasting import broadcast_pair, differ
from acl_validate.signatures.signature import Signature

# Whose sign the result has: "divisor" is Python's % and torch's remainder, and "dividend" is C's % and fmod.
_SIGN = Choice("divisor", values=("divisor", "dividend"))

define(
    Signature("mod", ["x", "y"], {"sign": _SIGN}, dtypes=FLOATS + INTEGERS, output=broadcast_pair, broadcasts=differ)
)
