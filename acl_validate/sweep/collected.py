"""Results from inside a user's own tests, on their way to the session's table. Outside pytest they go nowhere."""

from collections.abc import Iterable
from typing import Any

from acl_validate.core import session
from acl_validate.core.header import Header
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.load import read_findings
from acl_validate.reporting.summary import Summary
from acl_validate.sweep.settings import Settings, settings_of_pytest


def session_settings() -> Settings | None:
    """What the --acl- options and pyproject.toml say, or None outside pytest."""
    return settings_of_pytest(session.configs[-1]) if session.configs else None


def record(summary: Summary) -> None:
    """Add a finished run. Its folder is read at once."""
    if session.configs:
        results = (result for _, result in summary.results())
        collect(summary.header, results, read_findings(summary.parts[0].folder))


def collect(header: Header, results: Iterable[Result], findings: Iterable[Finding] = ()) -> None:
    if session.configs:
        from acl_validate.sweep.pytest_tests import Courier

        config: Any = session.configs[-1]
        Courier.of(config).take(header, results, findings)
