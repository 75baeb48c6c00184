"""A pytest plugin for the controlling process: it hands out the plan, checks other hosts, and records results."""

import dataclasses
import os
import sys
from collections.abc import Generator, Sequence
from typing import Any

import execnet
import pytest

from acl_validate.core.errors import UsageError
from acl_validate.sweep.hand import Line
from acl_validate.sweep.hosts import orders_for, unreachable
from acl_validate.sweep.pytest_items import ORDERS
from acl_validate.sweep.sweep import Sweep

# A worker with these arguments reads nothing of the user's pytest set-up.
_BARE = ["--noconftest", f"--config-file={os.devnull}", "--rootdir=.", "--assert=plain", "--capture=no"]
_BARE += ["-pno:cacheprovider", "-pacl_validate.sweep.pytest_items", "-pxdist"]


class Dispatcher:
    def __init__(self, sweep: Sweep, *, alone: bool) -> None:
        """`alone` says that no test files are to be collected beside the plan."""
        sweep.list_cases()
        self.sweep, self._alone = sweep, alone
        self.refusal: UsageError | None = None
        self._of_gateways: dict[str, dict[str, Any]] = {}
        self._retried: set[str] = set()
        self._session: pytest.Session | None = None

    def orders(self, gateway: Any = None) -> dict[str, Any]:
        sweep = self.sweep
        return (sweep.orders() if gateway is None else self._of_gateways[gateway.id]) | {
            "batches": sweep.plan.lots,
            "kernels": [kernel.name for kernel in sweep.runner.target.manifest.kernels],
            "repro_args": sweep.settings.repro_args(),
            "alone": self._alone,
        }

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, None, None]:
        """xdist opens its gateways in this hook."""
        self._session = session
        try:
            return (yield)
        except (execnet.HostNotFound, OSError, EOFError) as error:
            self.refusal = unreachable(" ".join(session.config.getoption("tx", ())), error)
        except UsageError as error:
            self.refusal = error
        session.config.pluginmanager.getplugin("dsession").nodemanager.teardown_nodes()
        raise pytest.UsageError(f"acl_validate: {self.refusal}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: Sequence[Any]) -> None:
        self.sweep.runner.target.close()  # it is needed again only to shrink failures
        remote = [spec for spec in specs if not spec.popen or spec.chdir]
        if remote and self._alone:
            # The hosts have what they need, so xdist is to copy nothing, and to send no path of this machine.
            config.invocation_params = dataclasses.replace(config.invocation_params, args=tuple(_BARE))
            config.pluginmanager.getplugin("dsession").nodemanager.roots = []
            for spec in remote:
                spec.chdir = "." if spec.chdir == "pyexecnetcache" else spec.chdir

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        self._of_gateways[gateway.id] = orders_for(self.sweep, gateway)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[ORDERS] = self.orders(node.gateway)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        """What a lost worker was running gets one more try. If that is lost too, the run ends as incomplete."""
        if crashitem.startswith("acl_validate::"):
            again = crashitem not in self._retried
            print(f"a worker was lost; its cases {'will run again' if again else 'are missing'}", file=sys.stderr)
            if again:
                self._retried.add(crashitem)
                sched.mark_test_pending(crashitem)
                report.outcome = "rerun"

    def pytest_runtest_logreport(self, report: Any) -> None:
        try:
            self.sweep.record(map(Line._make, report.__dict__.pop("acl_results", ())))
            if getattr(report, "acl_refusal", None):
                raise UsageError(report.acl_refusal)
        except UsageError as error:
            self.refusal = self.refusal or error
        if self.refusal:
            assert self._session is not None
            runner = self._session.config.pluginmanager.getplugin("dsession") or self._session
            runner.shouldstop = str(self.refusal)
