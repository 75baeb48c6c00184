"""An equation of any number of operands, as calls of `einsum`."""

from collections.abc import Sequence

from acl_validate.core.errors import InvalidCase
from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.layer import Unmapped, need
from acl_validate.importers.layers.values import Value
from acl_validate.signatures.contraction import Equation, terms_of


def contracted(call: Calls, equation: str, operands: Sequence[Value]) -> Value:
    """Two operands at a time, from the left. Each result keeps the axes that are still needed."""
    try:
        terms, wanted = terms_of(Equation().parse(equation, 0))
    except InvalidCase:
        raise Unmapped("its equation cannot be read") from None
    need(len(terms) == len(operands), "its equation is for another number of operands")
    if len(terms) == 1:
        return call.one("einsum", {"equation": equation}, a=operands[0])
    result, names = operands[0], terms[0]
    for position, term in enumerate(terms[1:], 1):
        both, later = names + term, "".join(terms[position + 1 :])
        needed = (letter for letter in dict.fromkeys(both) if letter.isalpha() and letter in later + wanted)
        kept = wanted if position == len(terms) - 1 else "..." * ("..." in both) + "".join(needed)
        result = call.one("einsum", {"equation": f"{names},{term}->{kept}"}, a=result, b=operands[position])
        names = kept
    return result
