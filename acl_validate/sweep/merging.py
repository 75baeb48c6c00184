"""The results of several backends and checks as one run, since one pytest session has one folder."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from acl_validate.core.header import Header
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.failure import rerun_args
from acl_validate.reporting.shards import backend_title

WORST_FIRST = ("internal", "crash", "timeout", "error", "fail", "known", "pass", "unchecked", "unsupported")


@dataclass
class Source:
    """One backend as the tests used it, or one check."""

    header: Header
    first_test: str  # puts the sources in an order that does not depend on which worker was quicker
    results: dict[tuple[str, str], Result] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def add(self, test: str, results: Iterable[str], findings: Iterable[str]) -> None:
        """Where several tests ran one case, its worst result stays."""
        self.first_test = min(self.first_test, test)
        for result in map(Result.from_json, map(json.loads, results)):
            rivals = self.results.get(result.key, result), result
            self.results[result.key] = min(rivals, key=lambda rival: WORST_FIRST.index(rival.status))
        self.findings += (
            Finding(line["origin"], Result.from_json(line["result"])) for line in map(json.loads, findings)
        )


def merged(sources: Iterable[Source], *, finished: bool) -> tuple[Header, list[Result], list[Finding]]:
    ordered = sorted(sources, key=lambda source: source.first_test)
    headers = [source.header for source in ordered]
    taken: set[tuple[str, str]] = set()
    kernels: list[dict[str, Any]] = []
    known: list[dict[str, Any]] = []
    for source in ordered if len(ordered) > 1 else ():
        names = _distinct_names(source, taken)
        for kernel in source.header.backend["kernels"]:
            if (key := (kernel["op"], kernel.get("name", kernel["op"]))) in names:
                kernels.append(kernel | {"name": names[key]})
        for result in (*source.results.values(), *(finding.result for finding in source.findings)):
            result.repro_args = rerun_args(result.op, result.kernel_name, source.header.repro_args)
            result.kernel_name = names[result.op, result.kernel_name]
            result.known, result.covered = _shifted(result.known, len(known)), _shifted(result.covered, len(known))
        known += source.header.known
    header = headers[0] if len(ordered) == 1 else _joint_header(headers, kernels, known)
    results = [result for source in ordered for result in source.results.values()]
    findings = [finding for source in ordered for finding in source.findings]
    return replace(header, planned=len(results) if finished else None, filtered=True), results, findings


def _distinct_names(source: Source, taken: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A kernel keeps its name, unless an earlier source has a kernel of that name for the same operator."""
    names = {}
    for op, name in dict.fromkeys((result.op, result.kernel_name) for result in source.results.values()):
        candidate, number = name, 1
        while (op, candidate) in taken:
            candidate = f"{name}@{source.header.backend['name']}" + (f"#{number}" if number > 1 else "")
            number += 1
        taken.add((op, candidate))
        names[op, name] = candidate
    return names


def _shifted(positions: list[int] | None, offset: int) -> list[int] | None:
    return positions and [position + offset for position in positions]


def _joint_header(headers: Sequence[Header], kernels: list[dict[str, Any]], known: list[dict[str, Any]]) -> Header:
    titles = list(dict.fromkeys(map(backend_title, headers)))
    name = ", ".join(titles) if len(titles) <= 3 else f"{titles[0]} and {len(titles) - 1} more"
    drawn = {"mode": headers[0].selection.get("mode")} if all(header.stock for header in headers) else {"tests": True}
    return replace(
        headers[0],
        backend={"name": name, "version": None, "kernels": kernels},
        selection=drawn,
        plan="",
        known=known,
        catalog={op: dtypes for header in headers for op, dtypes in header.catalog.items()},
        families={op: family for header in headers for op, family in header.families.items()},
        code=None,
        code_files=[],
        gaps=[gap for header in headers for gap in header.gaps],
        too_costly=sum(header.too_costly for header in headers),
    )
