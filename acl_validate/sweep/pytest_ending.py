"""How a pytest session ends, whether it ran the whole suite or the user's own tests."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from acl_validate.core.errors import UsageError
from acl_validate.reporting import screen, table
from acl_validate.reporting.summary import Summary


@contextlib.contextmanager
def bad_input_ends_the_session() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(f"acl_validate: {error}") from None


def write_summary(terminalreporter: Any, summary: Summary, folder: object | None) -> None:
    render = table.render if terminalreporter.config.get_verbosity() > 0 else screen.render
    terminalreporter.section("acl_validate")
    terminalreporter.line(render(summary).rstrip())
    if folder is not None:
        terminalreporter.line(screen.whereabouts(str(folder)))
