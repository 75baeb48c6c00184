"""Tests marked `runtime("name")` need a heavy runtime or tool. They skip without it, unless ACL_VALIDATE_REQUIRE
is set, as it is in CI: then a missing one fails."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from acl_validate.backends import catalog
from acl_validate.fixtures import fixture as fixtures
from acl_validate.signatures import registry

pytest_plugins = ["pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def _missing(name):
    """`name` is a bundled backend, a module or a program."""
    if name in catalog.bundled():
        return catalog.missing(name)
    return None if shutil.which(name) or ("-" not in name and importlib.util.find_spec(name)) else "is not installed"


def pytest_runtest_setup(item):
    for mark in item.iter_markers("runtime"):
        for name in mark.args:
            if problem := _missing(name):
                (pytest.fail if os.environ.get("ACL_VALIDATE_REQUIRE") else pytest.skip)(f"{name} {problem}")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder."""

    def run(*arguments, timeout=600):
        command = [sys.executable, "-P", "-m", "acl_validate", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=timeout)

    return run


@pytest.fixture
def own_operators():
    """Forgets the operators that the test defines."""
    before = set(fixtures._files)
    yield
    for op in fixtures._files.keys() - before:
        for register in (registry._signatures, fixtures._fixtures, fixtures._files):
            register.pop(op, None)
