"""Smaller graphs to try in place of one that fails."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from acl_validate.core.case import Case
from acl_validate.core.errors import InvalidCase
from acl_validate.graphs.draft import Draft
from acl_validate.signatures.nodes.node import ABSENT, FED, source_of
from acl_validate.signatures.nodes.wiring import Wiring


def simpler_graphs(case: Case) -> Iterator[dict[str, Any]]:
    draft = Draft.of(case)
    for smaller in (*_fewer_nodes(draft, draft.wiring()), *_plainer_nodes(draft)):
        yield smaller.row()


def _fewer_nodes(draft: Draft, wiring: Wiring) -> Iterator[Draft]:
    """Without a last node, with an input in place of a first one, or with one in the middle passed over."""
    if len(draft.nodes) < 2:
        return
    used = {source for step in wiring.steps for source in step.operands.values()}
    for position, step in reversed(list(enumerate(wiring.steps))):
        needed = [name for name in step.results if name in used]
        if not needed:
            yield draft.without_node(position, {})
        elif len(needed) == 1:
            (name,), sources = needed, list(step.operands.values())
            tensor = wiring.tensors[name]
            alike = (source for source in sources if wiring.tensors.get(source) == tensor)
            yield from (draft.without_node(position, {name: source}) for source in alike)
            if not any(map(source_of, sources)):
                with suppress(InvalidCase):
                    constant = not any(source in FED for source in sources)
                    grown, stand_in = draft.with_input(tensor.shape, tensor.dtype.name, constant=constant)
                    yield grown.without_node(position, {name: stand_in})


def _plainer_nodes(draft: Draft) -> Iterator[Draft]:
    """Without each extra output, attribute and last operand in turn."""
    for name in draft.also:
        yield replace(draft, also=[other for other in draft.also if other != name])
    for position, node in enumerate(draft.nodes):
        for setting in node.attrs:
            yield draft.with_node(position, node._replace(attrs=tuple(kept for kept in node.attrs if kept != setting)))
        if len(node.operands) > 1:
            shorter = node._replace(operands=(*node.operands[:-1], ABSENT))
            yield draft.with_node(position, shorter).without_unused_inputs()
