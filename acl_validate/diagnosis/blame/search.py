"""Finding the nodes at fault on a backend that runs whole models.

Asking a runtime for an inner tensor stops the fusion around it, so nothing here does. Each node runs alone, then with
the nodes that it reads, then in overlapping windows, and only the ends of such a cut are looked at.
"""

from collections.abc import Iterable, Iterator, Sequence

from acl_validate.core.blame import Blame, Fault, NodeName, Point
from acl_validate.core.gist import gist
from acl_validate.diagnosis.blame.judge import Verdict, judge
from acl_validate.diagnosis.blame.network import Cut, Network
from acl_validate.diagnosis.blame.shelf import Shelf
from acl_validate.diagnosis.blame.trace import Trace
from acl_validate.signatures.kernels.manifest import Manifest

WINDOW = 24  # nodes that compute; each window shares half of them with the next
_MOST_SHRUNK = 8  # faults of several nodes; a runtime with more is plainly broken
_BROKE = ("error", "crash", "timeout")


def search(network: Network, manifest: Manifest, blame: Blame) -> Cut | None:
    """Fills in `blame`, and returns the cut of the first fault."""
    with Shelf() as shelf:
        trace = Trace(network, manifest, shelf)
        _Search(network, trace, blame).run()
        return trace.cut(node.position for node in blame.faults[0].nodes) if blame.faults else None


class _Search:
    def __init__(self, network: Network, trace: Trace, blame: Blame) -> None:
        self._network, self._trace, self._blame = network, trace, blame
        self._verdicts: dict[tuple[int, ...], Verdict] = {}
        self._suspects: set[int] = set()
        self._whole = self._whole_model()
        self._reply = network.run_whole(self._whole.ends)

    def run(self) -> None:
        traced = self._trace.nodes
        computing = [position for position, node in enumerate(traced) if not node.idle]
        self._blame.nodes = len(computing)
        unjudged = {position: reason for position in computing if (reason := self._alone(position))}
        for positions in self._groups([position for position in computing if traced[position].gap is None]):
            if self._together(positions).status in ("pass", "fail"):
                for position in self._trace.outline(positions)[0]:
                    unjudged.pop(position, None)
        for position, reason in unjudged.items():
            self._blame.leave_out(self._name(position), reason)
        self._judge_outputs()
        self._blame.faults.sort(key=lambda fault: fault.nodes[-1].position)

    def _whole_model(self) -> Cut:
        """With the outputs that depend on no random or unknown node."""
        trace, everything = self._trace, range(len(self._trace.nodes))

        def is_known(output: str) -> bool:
            before = (trace.nodes[position] for position in trace.ancestors([output], everything))
            return all(node.gap is None or node.constant for node in before)

        ends = trace.values(filter(is_known, self._network.outputs))
        return Cut(tuple(trace.ancestors(ends, everything)), {}, ends)

    def _groups(self, computing: Sequence[int]) -> Iterator[Sequence[int]]:
        for position in computing:
            yield [position, *self._trace.sources(position)]
        for start in range(0, max(len(computing) - WINDOW // 2, 1), WINDOW // 2):
            yield self._with_constants(computing[start : start + WINDOW])

    def _with_constants(self, window: Sequence[int]) -> list[int]:
        """And the nodes that prepare their weights and shapes."""
        trace = self._trace
        reads = [name for position in window for name in trace.nodes[position].node.reads]
        constant = (position for position, node in enumerate(trace.nodes) if node.constant)
        return [*window, *trace.ancestors(reads, constant)]

    def _alone(self, position: int) -> str | None:
        """Why the node got no verdict, if it got none."""
        if (gap := self._trace.nodes[position].gap) is not None:
            return gap
        verdict = self._together([position])
        if verdict.status == "pass" or self._is_fault(verdict):
            return None
        return gist(verdict.message) if verdict.message else "no element has an agreed value"

    def _together(self, positions: Iterable[int]) -> Verdict:
        nodes, _ = self._trace.outline(positions)
        if nodes in self._verdicts:
            return self._verdicts[nodes]
        is_explained = not self._suspects.isdisjoint(nodes)
        if not nodes or is_explained or (len(nodes) > 1 and len(self._blame.faults) >= _MOST_SHRUNK):
            return Verdict("unchecked")
        verdict = self._verdict(nodes)
        if verdict.status == "pass" or self._is_fault(verdict):
            ends = self._name(nodes[0]), self._name(nodes[-1])
            self._blame.points.append(Point(*ends, len(nodes), verdict.margin, self._is_fault(verdict)))
        if self._is_fault(verdict):
            self._accuse(self._shrunk(nodes))
        return verdict

    def _verdict(self, nodes: tuple[int, ...]) -> Verdict:
        if nodes not in self._verdicts:
            cut = self._trace.cut(nodes)
            self._verdicts[nodes] = judge(self._trace, cut, self._network.run(cut))
        return self._verdicts[nodes]

    def _is_fault(self, verdict: Verdict) -> bool:
        """A runtime that runs the model may still refuse a piece of it, which says nothing about the model."""
        return verdict.status == "fail" or (verdict.status in _BROKE and self._reply.status in _BROKE)

    def _shrunk(self, nodes: tuple[int, ...]) -> tuple[int, ...]:
        """Drop halves, then quarters, and so on down to single nodes, as long as what is left still fails."""
        length = max(len(nodes) // 2, 1)
        while True:
            for start in reversed(range(0, len(nodes), length)):
                rest, _ = self._trace.outline((*nodes[:start], *nodes[start + length :]))
                if rest and self._is_fault(self._verdict(rest)):
                    nodes, length = rest, max(min(length, len(rest) // 2), 1)
                    break
            else:
                if length == 1:
                    return nodes
                length //= 2

    def _accuse(self, nodes: tuple[int, ...]) -> None:
        self._suspects.update(nodes)
        notes = ["without any one of these nodes it passes, which points to a fusion or a rewrite"] * (len(nodes) > 1)
        self._blame.faults.append(Fault(list(map(self._name, nodes)), self._verdicts[nodes].message, notes))

    def _judge_outputs(self) -> None:
        blame, whole = self._blame, self._whole
        if not whole.ends and self._reply.status is None:
            blame.outputs = "the model's outputs depend on a node that is random or unknown, and were not judged"
            return
        verdict = judge(self._trace, whole, self._reply, at_a_glance=bool(blame.faults))
        blame.outputs = _in_words(verdict)
        if not self._is_fault(verdict) or blame.faults:
            return
        nodes, _ = self._trace.outline(whole.nodes or range(len(self._trace.nodes)))
        if nodes and self._is_fault(self._verdict(nodes)):
            self._accuse(self._shrunk(nodes))
        else:
            note = "no piece of the model fails, even all of its nodes at fixed sizes"
            blame.faults.append(Fault(list(map(self._name, nodes or [0])), verdict.message, [note]))

    def _name(self, position: int) -> NodeName:
        node = self._trace.nodes[position].node
        return NodeName(position, node.name, node.type)


def _in_words(verdict: Verdict) -> str:
    if verdict.status == "pass":
        return f"the model's outputs are within their bound (they use {verdict.margin:.2g} of it)"
    if verdict.status == "fail":
        return f"the model's outputs are wrong ({verdict.message or f'{verdict.margin:.3g} times their bound'})"
    if verdict.status == "unchecked":
        return "the model's own bound is too wide to judge its outputs"
    return f"the whole model did not run ({verdict.status}: {verdict.message})"
