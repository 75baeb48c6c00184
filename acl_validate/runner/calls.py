"""The calls that one case makes of a kernel, and the request for each."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import shape_text
from acl_validate.signatures.cases.modifiers import calls_of, constant_inputs, shared_memory
from acl_validate.signatures.cases.views import first_plain_view, views_of
from acl_validate.signatures.kernels.declaration import Declaration

# The causes of failures that come from how the kernel was called.
ONLY_ON_A_VIEW = "only on a view"
ONLY_IN_PLACE = "only in place"
ONLY_WITH_THREADS = "only at some thread counts"
ONLY_LATER = "only on a later call"
NOT_DETERMINISTIC = "not deterministic"
CALL_CAUSES = (ONLY_ON_A_VIEW, ONLY_IN_PLACE, ONLY_WITH_THREADS, ONLY_LATER, NOT_DETERMINISTIC)

# Bytes that `out` is filled with: NaN for floats, and an unlikely integer. A repeated call gets a large finite
# number instead, since a kernel that reads its output first may ignore NaN.
_POISON = {"float": 0xFF, "other": 0xA5, "again": 0x7B}
OTHER_POISON = 0x5A


def poison(case: Case, position: int) -> int:
    kind = "float" if case.outputs[position].dtype.kind == "float" else "other"
    return _POISON["again" if "+again" in case.data else kind]


class Turn(NamedTuple):
    """One call of a kernel on a case's inputs."""

    threads: int | None = None  # None without --threads
    number: int = 1  # among the calls at this thread count
    of: int = 1
    plain: bool = False  # with no view and nothing in place, whatever the case says
    fill: int = 0  # another poison

    def __str__(self) -> str:
        """Empty for the only call."""
        call = f"on call {self.number:,} of {self.of:,}" if self.number > 1 else ""
        threads = "" if self.threads is None else f"with {self.threads} thread{'s' * (self.threads > 1)}"
        return f"{call} {threads}".strip()


def turns(case: Case, kernel: Declaration, thread_counts: Sequence[int]) -> Iterator[Turn]:
    """A deterministic kernel gets every case twice, since only some sizes may take the path that varies."""
    calls = max(calls_of(case), 2 if kernel.deterministic else 1)
    for threads in thread_counts or (None,):
        yield from (Turn(threads, number, calls) for number in range(1, calls + 1))


def request_for(case: Case, kernel: int, turn: Turn) -> dict[str, Any]:
    inputs: dict[str, dict[str, Any]] = {
        name: {"name": name, "dtype": t.dtype.name, "shape": t.kernel_shape} for name, t in case.inputs.items()
    }
    outputs = [
        {"dtype": t.dtype.name, "shape": t.kernel_shape, "poison": turn.fill or poison(case, position)}
        for position, t in enumerate(case.outputs)
    ]
    request = {"type": "run", "kernel": kernel, "op": case.op, "dtype": case.dtype, "layout": case.layout}
    request |= {"attrs": case.attrs, "inputs": list(inputs.values()), "outputs": outputs}
    if constants := constant_inputs(case):
        request["constants"] = constants
    if turn.threads is not None:
        request["threads"] = turn.threads
    if turn.plain or not case.modifiers:
        return request
    for name, view in views_of(case).items():
        inputs[name].update(strides=view.strides, offset=view.offset)
    if "strided" in case.modifiers:
        request["strided"] = first_plain_view(case)  # for a runner that lays out views of its own
    if (shared := shared_memory(case)) is not None:
        name, position = shared
        outputs[position]["in_place"] = name
    return request


def keys_to_follow(case: Case, turn: Turn) -> Iterator[str]:
    """The keys of the request without which the runner's answer is not to this case."""
    if (turn.threads or 1) > 1:
        yield "threads"
    if turn.plain or not case.modifiers:
        return
    for view_name, *_ in filter(None, case.arguments("strided")):
        yield "offset" if view_name == "unaligned" else "strides"
    if case.arguments("in_place"):
        yield "in_place"


def describe_memory(case: Case) -> list[str]:
    """What was unusual about the memory that the kernel got, a sentence for each input."""
    notes = []
    for name, view in views_of(case).items():
        shape, strides = shape_text(case.inputs[name].kernel_shape), ", ".join(map(str, view.strides))
        notes.append(f"{name} is the view {view.name}: shape {shape}, strides ({strides}), offset {view.offset}")
    if (shared := shared_memory(case)) is not None:
        notes.append(f"the output is the same memory as {shared[0]}")
    return notes


def differing_elements(outputs: Sequence[Array], others: Sequence[Array]) -> int:
    """How many differ in any bit."""
    return sum(int(np.count_nonzero(bits_of(one) != bits_of(other))) for one, other in zip(outputs, others))


def bits_of(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")
