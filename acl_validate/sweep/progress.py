"""A bar on a terminal, or a plain line now and then in a log; and failures as they are found. All on standard error."""

import json
import sys
import time
from typing import Any, Self

from acl_validate.core.result import FAILURES, Result
from acl_validate.reporting.failure import headline
from acl_validate.reporting.text import one_line
from acl_validate.sweep.hand import Line

_FIRST_WAIT, _LONGEST_WAIT = 10.0, 120.0  # seconds between lines; the wait doubles, to keep a log short
_MOST_TOLD, _MOST_OF_ONE_KERNEL = 40, 3
_WIDTH = 200


class Progress:
    def __init__(self, total: int, title: str, *, exact: bool = True) -> None:
        self._total, self._exact, self._done, self._failures = total, exact, 0, 0
        self._wait = _FIRST_WAIT
        self._next_line = time.monotonic() + self._wait
        self._told: list[tuple[str, str, str, str | None]] = []
        self._bar: Any = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=total, desc=title, unit=" cases", leave=False, dynamic_ncols=True)
        else:
            self._say(f"{title}: {self._total_text()} cases to run")

    def expect(self, total: int, *, exact: bool) -> None:
        """A better estimate."""
        self._total, self._exact = total, exact

    def advance(self, line: Line) -> None:
        self._done += 1
        if line.status in FAILURES or line.status == "internal":
            self._failures += 1
            self._tell(line)
        if self._bar is not None:
            self._bar.total = max(self._total, self._done)
            self._bar.update()
        elif time.monotonic() > self._next_line:
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
            self._next_line = time.monotonic() + self._wait
            self._say(f"{self._done} of {self._total_text()} cases, {self._failures} failed")

    def _total_text(self) -> str:
        total = max(self._total, self._done)
        return str(total) if self._exact else f"about {float(f'{total:.2g}'):.0f}"

    def _tell(self, line: Line) -> None:
        """The first failure of each sort. The report at the end has them all, grouped and shrunk."""
        if self._bar is not None:
            self._bar.set_postfix_str(f"{self._failures} failed", refresh=False)
        if len(self._told) > _MOST_TOLD:
            return
        result = Result.from_json(json.loads(line.text))
        sort = result.op, result.kernel_name, result.status, result.cause
        if sort in self._told or sum(told[:2] == sort[:2] for told in self._told) >= _MOST_OF_ONE_KERNEL:
            return
        self._told.append(sort)
        if len(self._told) > _MOST_TOLD:
            self._say("further failures are left for the report")
        else:
            message = one_line(result.message.partition("\n")[0])
            self._say(f"found: {result.status.upper()}  {headline(result):.{_WIDTH}}: {message:.{_WIDTH}}")

    def _say(self, text: str) -> None:
        if self._bar is not None:
            self._bar.write(text, file=sys.stderr)
        else:
            print(text, file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
