"""The table and stored results of a user's own tests. Results ride on the tests' reports, from workers too."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Generator, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pytest

from acl_validate.core import strict_json
from acl_validate.core.errors import UsageError
from acl_validate.core.header import Header
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.summary import Summary
from acl_validate.sweep.merging import Source, merged
from acl_validate.sweep.pytest_ending import bad_input_ends_the_session, write_summary
from acl_validate.sweep.settings import settings_of_pytest
from acl_validate.sweep.store import PYTEST_FLAGS, Store


class _OnePerSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @classmethod
    def of(cls, config: pytest.Config) -> Self:
        name = f"acl_validate {cls.__name__}"
        if not config.pluginmanager.has_plugin(name):
            config.pluginmanager.register(cls(config), name)
        plugin = config.pluginmanager.get_plugin(name)
        assert isinstance(plugin, cls)
        return plugin


class Courier(_OnePerSession):
    """In the process that runs the tests."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._parcels: list[dict[str, Any]] = []
        self._names: dict[int, tuple[Header, str]] = {}  # of the headers that have been sent, by identity

    def take(self, header: Header, results: Iterable[Result], findings: Iterable[Finding]) -> None:
        parcel: dict[str, Any] = {"results": _texts(results), "findings": _texts(findings)}
        if id(header) not in self._names:
            name = hashlib.sha256(strict_json.dumps([header.backend, header.repro_args]).encode()).hexdigest()
            self._names[id(header)], parcel["header"] = (header, name), strict_json.dumps(header.to_json())
        self._parcels.append(parcel | {"source": self._names[id(header)][1]})

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        if self._parcels:
            report.acl_parcels, self._parcels = self._parcels, []
        return report


def _texts(records: Iterable[Result | Finding]) -> list[str]:
    return [strict_json.dumps(record.to_json()) for record in records]


class Gatherer(_OnePerSession):
    """In the controlling process. Without --acl-out, the results last only until the table has been made."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._sources: dict[str, Source] = {}
        self._summary: Summary | None = None
        self._cleanup = contextlib.ExitStack()
        config.add_cleanup(self._cleanup.close)
        with bad_input_ends_the_session():
            self._settings = settings_of_pytest(config)
            # pyproject.toml's `out` is for the whole suite, and so is the top of the folder if that runs as well.
            self._out: str | None = config.getoption("acl_out")
            if self._out is not None and config.getoption("acl_backend") is not None:
                self._out = str(Path(self._out, "tests"))

    @cached_property
    def _store(self) -> Store:
        """Claimed only once there are results, since `addopts` may name the folder for sessions that have none."""
        folder = self._out or self._cleanup.enter_context(tempfile.TemporaryDirectory())
        store = Store(folder, "tests", PYTEST_FLAGS, resume=False, overwrite=self._settings.overwrite)
        self._cleanup.callback(store.close)
        return store

    def receive(self, test: str, parcels: Iterable[dict[str, Any]]) -> None:
        try:
            _ = self._store
        except UsageError as error:
            pytest.exit(f"acl_validate: {error}", pytest.ExitCode.USAGE_ERROR)
        for parcel in parcels:
            if parcel["source"] not in self._sources:
                self._sources[parcel["source"]] = Source(Header.from_json(json.loads(parcel["header"])), test)
            self._sources[parcel["source"]].add(test, parcel["results"], parcel["findings"])

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._sources:
            return
        header, results, findings = merged(self._sources.values(), finished=exitstatus != pytest.ExitCode.INTERRUPTED)
        with bad_input_ends_the_session():
            self._store.begin(header)
            for result in results:
                self._store.write(strict_json.dumps(result.to_json()))
            self._store.write_findings(findings)
        self._summary = Summary.of([self._store.folder], strictness=self._settings.strictness)
        # A test may well expect a failure, so the tests decide. Only --acl-strict can add to that.
        if exitstatus == pytest.ExitCode.OK and self._settings.strict and self._summary.objections():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary is not None:
            write_summary(terminalreporter, self._summary, self._out)
        elif self._out is not None:
            terminalreporter.line(f"acl_validate: no test called `validate` or `check`, so {self._out} got no results")
