"""What a run was asked for, and gave no verdict on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from acl_validate.core.header import Gap, Header, flags_without
from acl_validate.core.keys import Keys
from acl_validate.core.result import Result
from acl_validate.reporting.text import counted

_LONGEST_REASON = 200


class GapTally:
    """Takes the results of a run, one at a time."""

    def __init__(self) -> None:
        self._judged: set[tuple[str, str, str]] = set()  # operator, dtype and layout
        self._judged_ids = Keys()
        self._unjudged: dict[str, tuple[str, str, str]] = {}  # operator, reason and name, by id

    def add(self, result: Result, header: Header) -> None:
        """The stock suite is drawn to fit, but each of the user's own cases was asked for."""
        if result.status not in ("unsupported", "unchecked"):
            self._judged.add((result.op, result.dtype, result.layout))
            if not header.stock:
                self._judged_ids.add(result.id)
        elif not header.stock:
            reason = result.message[:_LONGEST_REASON] or result.status
            self._unjudged.setdefault(result.id, (result.op, reason, result.label or result.id))

    def gaps(self, headers: Sequence[Header], *, whole: bool) -> list[Gap]:
        """`whole` says that every planned case of every shard has been added."""
        header = headers[0]
        gaps = list({str(gap): gap for each in headers for gap in each.gaps}.values())
        if whole:
            listed = {gap.subject for gap in gaps}
            flags = flags_without(self._judged, header.named("op"), header.named("dtype"), header.named("layout"))
            gaps += [Gap(flag, "no case of it was judged") for flag in flags if flag not in listed]
        return gaps + list(self._own_cases(header, whole))

    def _own_cases(self, header: Header, whole: bool) -> Iterator[Gap]:
        kernels = Counter(kernel["op"] for kernel in header.backend.get("kernels", ()))
        alike: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for case_id, (op, reason, name) in self._unjudged.items():
            maybe_elsewhere = not whole and kernels[op] > 1  # another kernel may judge it in another shard
            if case_id not in self._judged_ids and not maybe_elsewhere:
                alike[op, reason].append(name)
        for (op, reason), names in sorted(alike.items(), key=lambda item: -len(item[1])):
            yield Gap(f"{op}, {counted(len(names), 'case')}", reason, names, has_results=True)
