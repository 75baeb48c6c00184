"""What is worth keeping of a program's standard error: the first report of a fault, and the last lines."""

import re

_TAIL_BYTES = 1 << 16
_REPORT_BYTES = 1 << 16
_REPORT_LINES, _LAST_LINES, _LINE_WIDTH = 60, 20, 300
_FRAMES_OF_A_STACK = 12

# How sanitizers, C and C++ libraries, Rust and Python begin to tell of a fault.
_REPORT = re.compile(
    rb"(?:ERROR|WARNING): \w+Sanitizer|: runtime error: |Invalid (?:read|write|free)|[Aa]ssertion .{0,300}failed"
    rb"|terminate called|terminating due to|panicked at|Fatal Python error|Traceback \(most recent call last\)"
)
_SUMMARY = re.compile(r"^SUMMARY: (\w+Sanitizer: .*)|(Assertion .* failed)", re.MULTILINE)
_FRAME = re.compile(r"\s*#(\d+) ")
_CLUTTER = re.compile(
    r'acl_validate[/\\]backends[/\\](child|execute)\.py"|^  File "<string>"|^Extension modules:'  # our own frames
    r"|^Shadow byte|^(  |=>)0x[0-9a-f]+:[ \[][0-9a-f]{2}|^  [A-Z][\w ]+: +([0-9a-f]{2} ?)+$"  # a dump of shadow memory
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Stderr:
    """Takes any amount of output in bounded memory."""

    def __init__(self) -> None:
        self._before = b""  # the latest output, up to the first report
        self._report = b""
        self._after = b""  # the latest output, once the report has had its room

    def add(self, data: bytes) -> None:
        if not self._report:
            recent = self._before + data
            # A report's first words may be split between two reads.
            found = _REPORT.search(recent, max(len(self._before) - 2 * _LINE_WIDTH, 0))
            start = len(recent)
            if found:
                start = max(recent.rfind(b"\n", 0, found.start()) + 1, found.start() - _LINE_WIDTH // 2)
            self._before, data = recent[:start][-_TAIL_BYTES:], recent[start:]
        room = _REPORT_BYTES - len(self._report)
        self._report += data[:room]
        self._after = (self._after + data[room:])[-_TAIL_BYTES:]

    def is_empty(self) -> bool:
        return not (self._before or self._report)

    def has_report(self) -> bool:
        return bool(self._report)

    def excerpt(self) -> str:
        """What came just before the report, its start, any summary, and the last lines. "..." marks each gap."""
        before, lines = _lines(self._before), _lines(self._report + self._after)
        kept = before if len(before) <= _LAST_LINES else ["...", *before[-_LAST_LINES:]]
        for position, line in enumerate(lines):
            at_an_end = position < _REPORT_LINES or position >= len(lines) - _LAST_LINES
            has_room = len(kept) < _REPORT_LINES + 2 * _LAST_LINES
            if at_an_end or (has_room and _SUMMARY.search(line)):
                kept.append(line)
            elif kept[-1] != "...":
                kept.append("...")
        return "\n".join(kept).strip()


def summary_of(excerpt: str) -> str | None:
    """The line that tells one crash from another: a sanitizer's summary, or the assertion that failed."""
    found = _SUMMARY.search(excerpt)
    return (found[1] or found[2]) if found else None


def _lines(data: bytes) -> list[str]:
    lines = _COLOUR.sub("", data.decode(errors="replace")).splitlines()
    return [line for line in (line[:_LINE_WIDTH] for line in lines) if _worth_reading(line)]


def _worth_reading(line: str) -> bool:
    frame = _FRAME.match(line)
    too_deep = frame is not None and int(frame[1]) >= _FRAMES_OF_A_STACK
    return bool(line.strip()) and not too_deep and not _CLUTTER.search(line)
