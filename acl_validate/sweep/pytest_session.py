"""`pytest --acl-backend`: a whole run, with each case as an item."""

import contextlib
import tempfile
from typing import Any

import pytest

from acl_validate.core.threads import one_thread
from acl_validate.reporting.summary import Summary
from acl_validate.sweep.pytest_ending import bad_input_ends_the_session, write_summary
from acl_validate.sweep.pytest_items import Items
from acl_validate.sweep.pytest_workers import Dispatcher
from acl_validate.sweep.settings import settings_of_pytest
from acl_validate.sweep.store import PYTEST_FLAGS
from acl_validate.sweep.sweep import Sweep


class SweepSession:
    def __init__(self, config: pytest.Config) -> None:
        cleanup = contextlib.ExitStack()
        config.add_cleanup(cleanup.close)
        self._listing = config.getoption("collectonly")
        # Listing the cases must leave the results in --acl-out as they are.
        elsewhere = {"out": cleanup.enter_context(tempfile.TemporaryDirectory())} if self._listing else {}
        with bad_input_ends_the_session():
            self._sweep = cleanup.enter_context(Sweep(settings_of_pytest(config, **elsewhere), flags=PYTEST_FLAGS))
        self._dispatcher = Dispatcher(self._sweep, alone=config.args_source != config.ArgsSource.ARGS)
        config.pluginmanager.register(self._dispatcher)
        if self._listing or not config.getoption("tx", None):
            config.pluginmanager.register(Items(self._dispatcher.orders(), self._sweep.runner))
        else:
            cleanup.enter_context(one_thread())
        self._summary: Summary | None = None

    def pytest_report_header(self) -> str:
        return f"acl_validate: {self._sweep.plan.planned} cases on {self._sweep.settings.backend}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._listing or self._dispatcher.refusal is not None:
            return
        with bad_input_ends_the_session():
            self._summary = self._sweep.summary() if exitstatus == pytest.ExitCode.INTERRUPTED else self._sweep.finish()
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            return
        if not self._summary.strictness.strict:
            # pytest is content, so any case without a result is one that the user deselected, as with -k.
            self._summary.problems.clear()
        session.exitstatus = self._summary.exit_code() or exitstatus

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary is not None:
            write_summary(terminalreporter, self._summary, self._sweep.store.folder)
