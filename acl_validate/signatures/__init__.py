"""What each operator takes: inputs, attributes, defaults and output shapes; and the ids of its cases."""

import importlib

from acl_validate.signatures.attributes import Choice, Flag, Int, Ints, Pads, PerAxis, Real, Reals
from acl_validate.signatures.cases import make_case, parse_id
from acl_validate.signatures.registry import load_families
from acl_validate.signatures.signature import Input, Output, Signature

__all__ = [
    "Choice",
    "Flag",
    "Input",
    "Int",
    "Ints",
    "Output",
    "Pads",
    "PerAxis",
    "Real",
    "Reals",
    "Signature",
    "make_case",
    "parse_id",
]

load_families()
importlib.import_module(f"{__name__}.nodes.signature")  # a graph is made of the families' operators, and is in none
