"""`run`, `report` and the pytest form end alike on real runs."""

import os
import subprocess
import sys

import pytest
from run_folders import command, result, write_run
from sample_backends import write_backend

RIGHT = """
@backend.kernel("logical_not", dtypes=["bool"])
def logical_not(x):
    return ~x
"""
REFUSING = """
@backend.kernel("bitwise_not", dtypes=["uint8"])
def bitwise_not(x):
    raise Unsupported("later")
"""
CONSTANT = REFUSING.replace('raise Unsupported("later")', "return np.full_like(x, 42)")
KNOWN = 'format = 1\n[[known]]\nop = "bitwise_not"\nstatus = "fail"\nreason = "why"\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text("[tool.acl-validate]\nin-process = true\n")
    (tmp_path / "known.toml").write_text(KNOWN)
    return tmp_path


@pytest.mark.parametrize(
    ("source", "flags", "code", "said"),
    [
        (RIGHT, "--strict", 0, "PASSED  "),
        (RIGHT + REFUSING, "", 1, "it refused every stock case"),
        (RIGHT + REFUSING, "--shard=1/2", 0, "PASSED  "),
        (RIGHT, "--op=logical_not --op=conv", 0, "--op conv: no selected case"),
        (RIGHT, "--dtype=bool --dtype=int8 --shard=1/2 --strict", 1, "no verdict: --dtype int8"),
        (RIGHT + CONSTANT, "--known=known.toml", 0, "PASSED WITH 1 KERNEL NOT VALIDATED"),
        (RIGHT + CONSTANT, "--known=known.toml --strict", 1, "not validated: bitwise_not"),
        (RIGHT, "--known=known.toml --strict-known", 1, "STALE KNOWN FAILURES"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_one_verdict(project, capsys, source, flags, code, said):
    backend, flags = write_backend(project, source), flags.split()
    found, out, _ = command(capsys, "run", "--backend", backend, "--out", "out", *flags)
    assert (found, said in out) == (code, True), out
    if "--shard=1/2" not in flags:
        assert command(capsys, "report", "out", *(flag for flag in flags if "strict" in flag))[0] == code
    found = pytest.main(["--acl-backend", backend, *(flag.replace("--", "--acl-") for flag in flags)])
    assert (found, said in capsys.readouterr().out) == (code, True)


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--acl-strict"], 1)])
def test_deselected_cases_fail_only_a_strict_run(project, flags, code):
    assert pytest.main(["--acl-backend", write_backend(project, RIGHT), "-k", "random", *flags]) == code


@pytest.mark.parametrize(("node_type", "code"), [("Identity", 0), ("Det", 1)])
def test_a_models_nodes_are_stored_with_the_run(tmp_path, monkeypatch, capsys, node_type, code):
    from onnx import TensorProto, helper, save

    monkeypatch.chdir(tmp_path)
    nodes = [helper.make_node("Not", ["x"], ["y"], "first"), helper.make_node(node_type, ["y"], ["z"], "second")]
    inputs = [helper.make_tensor_value_info("x", TensorProto.BOOL, [3])]
    save(
        helper.make_model(helper.make_graph(nodes, "net", inputs, [helper.make_empty_tensor_value_info("z")])), "m.onnx"
    )
    flags = "--backend", write_backend(tmp_path, RIGHT), "--in-process", "--model", "m.onnx", "--out", "out"
    assert command(capsys, "run", *flags, "--strict")[0] == code
    found, out, _ = command(capsys, "report", "out")
    assert (found, f"m.onnx, 1 node of type {node_type}" in out, "(second)" in out) == (0, True, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", ["report run", "report run --format html", "--help"])
def test_a_full_disk_under_standard_output(tmp_path, arguments):
    write_run(tmp_path / "run", [result(1)])
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with open("/dev/full", "w") as full:
        words = [sys.executable, "-m", "acl_validate", *arguments.split()]
        done = subprocess.run(words, cwd=tmp_path, env=environment, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "acl-validate: error: cannot write the output: No space left on device\n",
    )
