"""An argument parser whose complaints are one line that names the cause, like those about any other input."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from acl_validate.core.errors import UsageError, unknown


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def refuse(self, extra: Sequence[str]) -> None:
        """`extra` is what parsing left over."""
        if extra and extra[0].startswith("-"):
            self.error(unknown("flag", extra[0].partition("=")[0], re.findall(r"(?<=\s)--[\w-]+", self.format_help())))
        if extra:
            # The usual causes: a value without its flag, several values after one, and a glob that the shell expanded.
            self.error(f"unexpected argument {extra[0]!r}; each value needs a flag of its own, and a glob needs quotes")
