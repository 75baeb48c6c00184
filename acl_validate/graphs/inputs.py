"""The data of a graph. Each input is made to suit the first node that reads it."""

import math
from dataclasses import replace

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array, widen
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.inputs.bits import Bits
from acl_validate.fixtures.inputs.captures import load_capture
from acl_validate.fixtures.inputs.patterns import Source
from acl_validate.signatures.nodes.node import HELD
from acl_validate.signatures.nodes.wiring import wiring_of

_SPREAD = 8 / math.sqrt(3)  # of the pattern "random"


def inputs_of(case: Case, seed: int | str) -> dict[str, Array]:
    """The case's pattern fills the inputs that are fed. Constants are random."""
    bits = Bits(f"{seed}:{case.id}")
    readers: dict[str, tuple[Case, str]] = {}
    for step in wiring_of(case).steps:
        for role, source in step.operands.items():
            readers.setdefault(source, (step.case, role))
    arrays = {}
    for name, tensor in case.inputs.items():
        if name in case.captures:
            arrays[name] = load_capture(case.captures[name], tensor)
        else:
            node, role = readers[name]
            pattern = "random" if name in HELD else case.pattern
            arrays[name] = _values(Source(node, role, tensor.shape, tensor.dtype, pattern, bits), name in HELD)
    return arrays


def _values(source: Source, is_constant: bool) -> Array:
    node, role = source.case, source.name
    fixture = find_fixture(node.op)
    if role == next(iter(node.inputs)) and source.dtype.kind == "float":
        return source.values()
    terms = fixture.length_of_sums(node)
    source = replace(source, terms=terms, first=False)
    values = source.stored(fixture.generate[role](source)) if role in fixture.generate else source.values()
    if is_constant and terms > 1 and len(source.shape) > 1 and source.dtype.kind == "float":
        # Weights keep the size of what passes through them, or every later activation would saturate.
        return source.stored(widen(values) * 2.0 ** -round(math.log2(_SPREAD * math.sqrt(terms))))
    return values
