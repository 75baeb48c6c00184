"""What the formats say of a run as a whole, in words."""

from collections.abc import Iterable, Mapping

from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.shards import selection_text, settings_text
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.text import counted, one_line

KNOWN, LEFT_OUT = "Known failures", "Left out of this run"

_MOST_REASONS = 20


def run_text(summary: Summary) -> str:
    header, (index, total) = summary.header, summary.parts[0].shard
    shards = f", shard {index}/{total}" if len(summary.parts) == 1 else f", {len(summary.parts)} folders"
    return f"{selection_text(header)} seed={header.seed} on {header.platform}".strip() + (shards if total > 1 else "")


def circumstances(summary: Summary) -> list[str]:
    """What was on in the runtime, and what that did to the graphs."""
    lines = [f"with {settings}"] if (settings := settings_text(summary.header)) else []
    if summary.rewritten:
        lines.append(f"graphs: the runtime rewrote {summary.rewritten[True]:,} of {summary.rewritten.total():,}")
    return list(map(one_line, lines))


def opening(summary: Summary) -> list[str]:
    return [*map(str, summary.models), one_line(f"{summary.title}: {run_text(summary)}"), *circumstances(summary)]


def totals(summary: Summary) -> str:
    text = f"{counted(summary.counts.total(), 'case')}: {counts_text(summary.counts)}".removesuffix(": ")
    if summary.unchecked_elements:
        text += f"; {counted(summary.unchecked_elements, 'element')} with no agreed value left unchecked"
    if summary.too_costly:
        text += f"; {counted(summary.too_costly, 'case')} left out by --max-cost"
    return text


def shortfalls(summary: Summary) -> dict[str, list[str]]:
    """What the run did not validate, under headings."""
    gaps = [str(gap) for gap in summary.no_verdict if not gap.has_results]
    own_cases = [str(gap) for gap in summary.no_verdict if gap.has_results]
    gaps += own_cases[:_MOST_REASONS]
    if len(own_cases) > _MOST_REASONS:
        more = counted(len(own_cases) - _MOST_REASONS, "more reason")
        gaps.append(f"and {more}; the HTML, CSV and JSON reports have each case's")
    return _tidied(
        {
            "Kernels not validated" + ("" if summary.whole else " by these results"): map(str, summary.not_validated),
            "Asked for, but got no verdict": gaps,
            "Nodes that need no verdict": (str(gap) for gap in summary.gaps if gap.harmless),
        }
    )


def remarks(summary: Summary) -> dict[str, list[str]]:
    """What else qualifies the verdict, under headings."""
    return _tidied(
        {
            "Explicit tolerances, in place of the derived bound": (
                f"{kernel}: {policy} on {counted(count, 'case')}"
                for (kernel, policy), count in sorted(summary.tolerances.items())
            ),
            "Declared shortcuts, and what they let through": summary.shortcuts.lines(),
            LEFT_OUT: _left_out(summary),
            KNOWN: (f"{entry.ops} ({entry.source}) {entry.reach}: {entry.reason}" for entry in summary.known),
            "Stale known failures, which matched nothing": (
                f"{entry.ops} ({entry.source}) {entry.reach}: {entry.reason}" for entry in summary.stale
            ),
        }
    )


def _left_out(summary: Summary) -> list[str]:
    count, limit = summary.too_costly, summary.header.selection.get("max_cost")
    return [f"{counted(count, 'case')} of more than {limit} operations (--max-cost)"] if count else []


def _tidied(sections: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    listed = {title: [one_line(" ".join(item.split())) for item in items] for title, items in sections.items()}
    return {title: items for title, items in listed.items() if items}
