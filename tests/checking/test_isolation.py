"""Any callable reaches a process of its own: from a test, a script, a notebook's cell or another module."""

import ctypes
import os
import subprocess
import sys
import textwrap
from functools import partial

import numpy as np
import pytest

from acl_validate import UsageError, check

small = partial(check, shapes={"x": "N"}, sizes={"N": [3, 9]}, patterns=["random"], maxfail=1)
CALL = 'check(kernel, lambda x: 2 * x, shapes={"x": "N"}, sizes={"N": [3, 9]}, patterns=["random"])'


def python(folder, *arguments, **options):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, **options)


def test_a_closure_runs_elsewhere():
    parent, factor = os.getpid(), np.float32(2)
    assert small(lambda x: x * factor * (os.getpid() != parent), lambda x: 2 * x)


def test_a_crash_is_a_failure():
    with pytest.raises(AssertionError, match=r"CRASH .* x=9\b(?s:.*)SIGABRT"):
        small(lambda x: os.abort() if len(x) > 3 else x, lambda x: x)


def test_what_cannot_travel_needs_in_process():
    ones = (1 for _ in iter(int, 1))
    with pytest.raises(UsageError, match="pass in_process=True"):
        small(lambda x: x * next(ones), lambda x: x)
    assert small(lambda x: x * next(ones), lambda x: x, in_process=True)


def test_a_script_needs_no_guard_and_runs_once(tmp_path):
    (tmp_path / "library.py").write_text("FACTOR = 3\ndef scale(x):\n    return x * FACTOR\n")
    script = f"""
    import library
    from acl_validate import check
    with open("runs", "a") as file:
        file.write("once ")
    library.FACTOR = 2
    def kernel(x):
        return library.scale(x)
    print({CALL})
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    done = python(tmp_path, "script.py")
    assert done.stdout.startswith("PASSED"), done.stderr
    assert (tmp_path / "runs").read_text() == "once "


def test_code_with_no_file_and_no_heavy_import(tmp_path):
    cell = f"""
    import sys
    from acl_validate import check
    class Kernel:
        def __call__(self, x):
            return x + x
    kernel = Kernel()
    {CALL}
    assert not sys.modules.keys() & {{"torch", "onnx", "pytest"}}
    """
    done = python(tmp_path, input=textwrap.dedent(cell))
    assert done.returncode == 0, done.stderr


def test_repro_runs_the_kernel_as_it_is_now(tmp_path, cli):
    script = tmp_path / "script.py"
    script.write_text(f"from acl_validate import check\ndef kernel(x):\n    return 3 * x\n{CALL}\n")
    failed = python(tmp_path, "script.py", env=os.environ | {"TMPDIR": str(tmp_path)})
    command = failed.stderr.splitlines()[-1].split()[1:]
    assert cli(*command).returncode == 1
    script.write_text(script.read_text().replace("3 * x", "x + x"))
    assert cli(*command).returncode == 0


def test_checks_reach_the_table_and_the_results_of_a_pytest_session(tmp_path, cli):
    tests = f"""
    from acl_validate import check
    def test_right():
        kernel = lambda x: x + x
        {CALL}
    def test_wrong():
        def kernel(x):
            return 3 * x
        {CALL}
    """
    (tmp_path / "test_mine.py").write_text(textwrap.dedent(tests))
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    done = python(tmp_path, "-m", "pytest", "--acl-out=out", "--acl-seed=7", env=variables)
    assert "1 failed, 1 passed" in done.stdout
    assert "--seed 7" in done.stdout
    for text in (done.stdout.partition("= acl_validate =")[2], cli("report", "out").stdout):
        assert "check_lambda" in text
        assert "FAIL  check_kernel" in text


@pytest.mark.runtime("cc")
def test_a_function_of_a_c_library_travels(tmp_path):
    source = "void twice(float *x, float *y, int n) { while (n--) y[n] = 2 * x[n]; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "twice.so"], input=source.encode(), check=True
    )
    twice = ctypes.CDLL(tmp_path / "twice.so").twice
    twice.argtypes = [np.ctypeslib.ndpointer(np.float32), ctypes.POINTER(ctypes.c_float), ctypes.c_int]
    assert small(lambda x, out: twice(x, out.ctypes.data_as(twice.argtypes[1]), len(x)), lambda x: 2 * x)
