"""The pytest plugin. It loads in every project that has this package installed, so it imports nothing until used."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import pytest

from acl_validate.core.session import configs

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from acl_validate.core.result import Result

_FOR_SWEEPS = ("op", "layout", "shard", "strict-known")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("acl_validate", "validation of ML kernels").addoption
    add("--acl-backend", metavar="B", help="run the stock suite on this backend; no test file is needed")
    add("--acl-op", action="append", metavar="GLOB", help="only these operators")
    add("--acl-dtype", action="append", metavar="D", help="only these dtypes")
    add("--acl-layout", action="append", metavar="L", help="only these layouts")
    add("--acl-mode", metavar="M", help="precommit (the default) or nightly")
    add("--acl-seed", type=int, metavar="N", help="the seed of the input data")
    add("--acl-timeout", type=float, metavar="SECONDS", help="the time-out of a small case")
    add("--acl-threads", action="append", type=int, metavar="N", help="call each case with this many threads")
    add("--acl-max-cost", type=int, metavar="N", help="leave out cases of more operations")
    add("--acl-known", action="append", metavar="FILE", help="a file of known failures")
    add(
        "--acl-operators",
        "--acl-ops",
        dest="acl_ops",
        action="append",
        metavar="FILE",
        help="a file that defines operators",
    )
    add("--acl-strict", action="store_true", default=None, help="fail if anything asked for got no verdict")
    add("--acl-strict-known", action="store_true", default=None, help="fail if a known failure no longer happens")
    add("--acl-shard", metavar="I/N", help="only this shard of the suite")
    add("--acl-out", metavar="DIR", help="the folder for results.jsonl, also of your own tests")
    add("--acl-overwrite", action="store_true", default=None, help="replace the results in that folder")


def pytest_configure(config: pytest.Config) -> None:
    configs.append(config)
    config.add_cleanup(lambda: configs.remove(config))
    if hasattr(config, "workerinput"):
        if "acl_validate" in config.workerinput:
            config.pluginmanager.import_plugin("acl_validate.sweep.pytest_items")
    elif config.getoption("acl_backend") is not None and not config.getoption("help"):
        from acl_validate.sweep.pytest_session import SweepSession

        config.pluginmanager.register(SweepSession(config))
    elif idle := [f"--acl-{name}" for name in _FOR_SWEEPS if config.getoption(f"--acl-{name}")]:
        # Not an error, since `addopts` may hold them for the runs that do name a backend.
        warning = pytest.PytestConfigWarning(f"without --acl-backend, these have no effect: {', '.join(idle)}")
        config.issue_config_time_warning(warning, stacklevel=2)


def pytest_sessionstart(session: pytest.Session) -> None:
    """With --acl-out, the end of the session tells of that folder even if no test has results for it."""
    options = session.config.option
    is_worker = hasattr(session.config, "workerinput")
    if options.acl_out is not None and options.acl_backend is None and not (is_worker or options.collectonly):
        from acl_validate.sweep.pytest_tests import Gatherer

        Gatherer.of(session.config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if hasattr(report, "acl_parcels") and not hasattr(configs[-1], "workerinput"):
        from acl_validate.sweep.pytest_tests import Gatherer

        config: Any = configs[-1]
        Gatherer.of(config).receive(report.nodeid, report.__dict__.pop("acl_parcels"))


def pytest_itemcollected(item: pytest.Item) -> None:
    # No item can hold a case before the module that defines them is loaded.
    if item.config.option.keyword and "acl_validate.core.case" in sys.modules:
        from acl_validate.sweep.pytest_keywords import add_keywords

        add_keywords(item)


@pytest.fixture(scope="session")
def validate(pytestconfig: pytest.Config) -> Iterator[Callable[..., Result]]:
    """validate(case, backend, *, tolerance=None, in_process=False): run a case on a Backend, or a --backend string.

    The test fails if the kernel does. An unsupported case is a skip, and a known failure an xfail.
    """
    from acl_validate.sweep.pytest_validate import Validator

    with Validator(pytestconfig) as validator:
        yield validator
