"""What the formats say of a run as a whole, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator

from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.shards import selection_text
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.text import counted, one_line

_MOST_REASONS = 20


def run_text(summary: Summary) -> str:
    header, (index, total) = summary.header, summary.parts[0].shard
    shards = f", shard {index}/{total}" if len(summary.parts) == 1 else f", {len(summary.parts)} folders"
    return f"{selection_text(header)} seed={header.seed} on {header.platform}".strip() + (shards if total > 1 else "")


def totals(summary: Summary) -> str:
    text = f"{counted(summary.counts.total(), 'case')}: {counts_text(summary.counts)}".removesuffix(": ")
    if summary.unchecked_elements:
        text += f"; {counted(summary.unchecked_elements, 'element')} with no agreed value left unchecked"
    return text


def remarks(summary: Summary) -> dict[str, list[str]]:
    """What qualifies the verdict, under headings."""
    sections: dict[str, Iterable[str]] = {
        "Explicit tolerances, in place of the derived bound": (
            f"{kernel}: {policy} on {counted(count, 'case')}"
            for (kernel, policy), count in sorted(summary.tolerances.items())
        ),
        "Cases of yours that the backend does not support": _refusals(summary),
        "Known failures": (
            f"{entry.ops} ({entry.source}), {counted(entry.count, 'case')}: {entry.reason}" for entry in summary.known
        ),
        "Stale known failures, which matched nothing": (
            f"{entry.ops} ({entry.source}): {entry.reason}" for entry in summary.stale
        ),
    }
    listed = {title: [one_line(" ".join(item.split())) for item in items] for title, items in sections.items()}
    return {title: items for title, items in listed.items() if items}


def _refusals(summary: Summary) -> Iterator[str]:
    """Only for the user's own cases: each of those was asked for, while the stock suite is drawn to fit."""
    if not summary.counts["unsupported"] or not any(map(summary.header.selection.get, ("cases", "model"))):
        return
    reasons = Counter((r.op, r.message[:200]) for _, r in summary.results() if r.status == "unsupported")
    for (op, reason), count in reasons.most_common(_MOST_REASONS):
        yield f"{op}, {counted(count, 'case')}: {reason}"
    if len(reasons) > _MOST_REASONS:
        yield f"and {counted(len(reasons) - _MOST_REASONS, 'more reason')}; the HTML and CSV reports have each case's"
