"""What a count of each status comes to, in words and as an exit code."""

from collections import Counter

from acl_validate.core.result import FAILURES, STATUSES


def counts_text(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])


def exit_code(counts: Counter[str]) -> int:
    if counts["internal"]:
        return 3
    if any(counts[status] for status in FAILURES):
        return 1
    return 0 if counts["pass"] or counts["known"] else 5
