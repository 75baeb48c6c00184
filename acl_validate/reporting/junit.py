"""JUnit XML: a test for each case, written as the results are read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape, quoteattr

from acl_validate.core.header import Header
from acl_validate.core.result import Result
from acl_validate.reporting.failure import describe, describe_group, kernel_tag
from acl_validate.reporting.overview import remarks, shortfalls
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.table import listed
from acl_validate.reporting.text import one_line

_TAGS = {
    "fail": "failure",
    **dict.fromkeys(("crash", "timeout", "error", "internal"), "error"),
    **dict.fromkeys(("unsupported", "unchecked", "known"), "skipped"),
}


def generate(summary: Summary) -> Iterator[str]:
    # A CI page shows only this file, so what makes the run fail beyond its cases is a test too.
    problems = summary.objections()
    shrunk = {(g.finding.origin, g.smallest.kernel_name): describe_group(g) for g in summary.groups if g.finding}
    header, errors = summary.header, Counter(error=len(problems))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f"<testsuites{_attributes(name='acl-validate', **_counts(summary.counts + errors))}>\n"
    yield f"<testsuite{_attributes(name=summary.title, **_counts(summary.counts), timestamp=header.started)}>\n"
    facts = {"verdict": summary.verdict(), "seed": header.seed, "platform": header.platform, **header.versions}
    facts |= {f"setting {name}": value for name, value in header.backend.get("settings", {}).items()}
    facts |= {f"model {number}": str(share) for number, share in enumerate(summary.models, 1)}
    properties = "".join(f"<property{_attributes(name=name, value=value)}/>" for name, value in facts.items())
    yield f"<properties>{properties}</properties>\n"
    for run, result in summary.results():
        yield _testcase(run, result, shrunk.get(result.key))
    if notes := "\n\n".join(listed(shortfalls(summary) | remarks(summary))):
        yield f"<system-out>{escape(notes)}</system-out>\n"
    yield "</testsuite>\n"
    if problems:
        yield from _problems(problems)
    yield "</testsuites>\n"


def _counts(statuses: Counter[str]) -> dict[str, int]:
    def count(tag: str) -> int:
        return sum(number for status, number in statuses.items() if _TAGS.get(status) == tag)

    return {
        "tests": statuses.total(),
        "failures": count("failure"),
        "errors": count("error"),
        "skipped": count("skipped"),
    }


def _attributes(**values: object) -> str:
    return "".join(f" {name}={quoteattr(one_line(value))}" for name, value in values.items())


def _testcase(header: Header, result: Result, shrunk: str | None) -> str:
    name = result.id + kernel_tag(result.op, result.kernel_name)
    suite = f"{header.backend['name']}.{result.op}"
    start, tag = f"<testcase{_attributes(classname=suite, name=name)}", _TAGS.get(result.status)
    if tag is None:
        return f"{start}/>\n"
    text = "" if result.status == "unsupported" else describe(result, header.repro_args)
    text += f"\n\nThe smallest case that fails alike:\n{shrunk}" if shrunk else ""
    details = _attributes(type=result.status, message=result.reason or result.message)
    return f"{start}><{tag}{details}>{escape(text)}</{tag}></testcase>\n"


def _problems(problems: Sequence[str]) -> Iterator[str]:
    yield f"<testsuite{_attributes(name='the run as a whole', **_counts(Counter(error=len(problems))))}>\n"
    for problem in problems:
        error = f"<error{_attributes(type='incomplete', message=problem)}/>"
        yield f"<testcase{_attributes(classname='run', name=problem)}>{error}</testcase>\n"
    yield "</testsuite>\n"
