"""A pytest plugin that turns a plan into items, wherever they run: on a worker of pytest-xdist, or in the controller.

Results ride back to the controller on the items' reports, so no disk is shared.
"""

from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError
from acl_validate.core.result import Result
from acl_validate.reporting.failure import describe
from acl_validate.runner.runner import Runner
from acl_validate.sweep.hand import Hand, Line
from acl_validate.sweep.plan import kernel_name, unpack
from acl_validate.sweep.worker import end_with_parent

ORDERS = "acl_validate"  # the key in xdist's workerinput


def conclude(result: Result, repro_args: list[str]) -> None:
    """End a test as its result says. What was not judged is a skip, never a pass."""
    __tracebackhide__ = True
    if result.status in ("unsupported", "unchecked"):
        pytest.skip(f"{result.status}: {result.message}")
    if result.status == "known":
        pytest.xfail(f"known: {result.reason}")
    if result.status != "pass":
        pytest.fail(describe(result, repro_args), pytrace=False)


class Items:
    def __init__(self, orders: Mapping[str, Any], runner: Runner | None = None) -> None:
        """`orders` come from `Dispatcher.orders`."""
        self.orders, self.hand = orders, Hand(orders, runner)
        self._unpacked: tuple[int, list[tuple[int, Case]]] = (-1, [])

    def cases(self, batch: int) -> list[tuple[int, Case]]:
        if self._unpacked[0] != batch:
            self._unpacked = batch, unpack(self.orders["batches"][batch])
        return self._unpacked[1]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, Any]:
        if self.orders["alone"]:
            session.config.args = []
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        for name, batch, row in self._names():
            item = CasesItem.from_parent(session, name=name, nodeid=f"acl_validate::{name}")
            item.owner, item.batch, item.row = self, batch, row
            items.append(item)
            session.config.hook.pytest_itemcollected(item=item)
        if (reporter := session.config.pluginmanager.get_plugin("terminalreporter")) is not None:
            reporter._numcollected = len(items)

    def _names(self) -> Iterator[tuple[str, int, int]]:
        for batch, packed in enumerate(self.orders["batches"]):
            for row, (kernel, case) in enumerate(unpack(packed)):
                name = kernel_name(self.orders["kernels"], kernel, case.op)
                yield case.id if name == case.op else f"{case.id}[{name}]", batch, row

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(item, CasesItem) and call.when == "call":
            report.acl_results, item.lines = item.lines, []
            report.acl_refusal = (
                str(call.excinfo.value) if call.excinfo and call.excinfo.errisinstance(UsageError) else None
            )
        return report

    def pytest_sessionfinish(self) -> None:
        self.hand.close()


class CasesItem(pytest.Item):
    """One case of a batch."""

    owner: Items
    batch: int
    row: int
    lines: list[tuple[str, ...]]

    def runtest(self) -> None:
        self.lines = []
        (result,) = self.owner.hand.run([self.owner.cases(self.batch)[self.row]])
        self.lines = [tuple(Line.of(result))]
        conclude(result, self.owner.orders["repro_args"])

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """A known failure has no use for a traceback, and pytest takes far longer over one than a case does."""
        if excinfo.errisinstance(pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def pytest_configure(config: pytest.Config) -> None:
    orders = getattr(config, "workerinput", {}).get(ORDERS)
    if orders is not None:
        config.pluginmanager.register(Items(orders))
        if orders["host"] is None:
            end_with_parent()
