"""What a new user starts from: new-backend, the examples, and the backend in docs/native.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from acl_validate.cli import main

ROOT = Path(__file__).parents[3]


def passed_operators(cli, tmp_path, backend, *options):
    done = cli("run", "--backend", backend, "--out", "out", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    results = map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines())
    return {result["op"] for result in results if result.get("status") == "pass"}


def test_the_python_starter_runs_as_it_is(cli, tmp_path):
    assert "acl-validate run --backend my_backend.py" in cli("new-backend").stdout
    assert passed_operators(cli, tmp_path, "my_backend.py", "--shard", "1/4") == {"add", "max_pool"}


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param("onnx", marks=pytest.mark.runtime("onnxruntime")),
        pytest.param("torch", marks=pytest.mark.runtime("torch")),
    ],
)
def test_the_generic_starters_run_as_they_are(cli, tmp_path, kind):
    command = cli("new-backend", "mine", "--kind", kind).stdout.splitlines()[-1].split()
    assert passed_operators(cli, tmp_path, *command[3:], "--max-cost", "20000") == {"matmul"}


@pytest.mark.runtime("cc")
def test_the_commands_printed_for_the_c_starter_work(cli, tmp_path):
    commands = cli("new-backend", 'my "new" kernels.c').stdout.splitlines()[1:]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        " && ".join(commands), shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert len(commands) == 2 and done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "file", "text"),
    [
        (["fast"], "fast.py", 'Backend("fast"'),
        (["new/fast.v2"], "new/fast.v2.py", 'Backend("fast_v2"'),
        (["fast", "--language", "c"], "fast.c", 'ACLV_BACKEND(backend, "fast")'),
        (["fast.cpp"], "fast.cpp", "ACLV_BACKEND"),
    ],
)
def test_the_name_decides_the_file(tmp_path, monkeypatch, arguments, file, text):
    monkeypatch.chdir(tmp_path)
    assert main(["new-backend", *arguments]) == 0
    assert text in Path(file).read_text()


def test_nothing_is_overwritten_silently(tmp_path, capsys):
    file = tmp_path / "mine.py"
    file.write_text("precious")
    assert main(["new-backend", str(file)]) == 2
    assert file.read_text() == "precious" and "--overwrite" in capsys.readouterr().err
    assert main(["new-backend", str(file), "--overwrite"]) == 0
    assert "Backend" in file.read_text()


@pytest.mark.parametrize(
    "arguments", [["mine.py", "--language", "c"], ["mine.c", "--kind", "onnx"], ["."], ["folder/"]]
)
def test_a_bad_name_writes_nothing(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert main(["new-backend", *arguments]) == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.runtime("cc")
def test_the_backend_in_the_manual(cli, tmp_path, build):
    (tmp_path / "page.c").write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs/native.md").read_text(), re.S)[1])
    assert passed_operators(cli, tmp_path, f"exec:{build('cc -std=c99', tmp_path / 'page.c')}") == {"leaky_relu"}


@pytest.mark.runtime("cc")
def test_the_plain_c_example(cli, tmp_path, build):
    library = build("cc -std=c99 -O2 -shared -fPIC", ROOT / "examples/pooling.c", name="libpooling.so")
    assert passed_operators(cli, tmp_path, library, "--shard", "1/4") == {"max_pool", "avg_pool"}


@pytest.mark.runtime("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_the_neon_example_under_qemu(cli, tmp_path, build):
    runner = build("aarch64-linux-gnu-gcc -std=c99 -O2 -static", ROOT / "examples/neon.c")
    assert passed_operators(cli, tmp_path, f"exec:qemu-aarch64 -cpu cortex-a57 {runner}") == {"add", "max_pool"}
