"""Finding a build of ggml, and what the stock suite finds in the real one."""

import pytest
from sample_backends import results

from acl_validate.backends import catalog
from acl_validate.backends.ggml import installation

CASE = "block_matmul:float32:NCHW:a=2x512:weights=8x512:format=q4_k:data=int8_256"


def test_without_a_build_the_error_gives_the_command_that_installs_one(tmp_path, monkeypatch):
    monkeypatch.setenv("ACL_VALIDATE_CACHE", str(tmp_path))
    assert f"micromamba create -y -p {tmp_path / 'ggml'} " in catalog.missing("ggml")


@pytest.mark.parametrize(
    ("path", "said"), [("absent", "does not exist"), (".", "finds no libggml-base"), ("a,b", "one path")]
)
def test_a_path_without_a_build_is_bad_input(cli, path, said):
    run = cli("run", "--backend", f"ggml:{path}")
    assert (run.returncode, said in run.stderr) == (2, True)


def test_a_file_that_is_no_library_is_bad_input(cli, tmp_path):
    for name in ("libggml-base.so", "libggml-cpu.so"):
        (tmp_path / name).write_text("not a library")
    run = cli("run", "--backend", "ggml:.")
    assert (run.returncode, "cannot load its libraries" in run.stderr) == (2, True)


@pytest.mark.runtime("ggml")
@pytest.mark.parametrize("named", ["my llama", "my llama/build/bin/libggml-cpu-x64.so"])
def test_a_build_of_your_own_runs_without_the_installed_one(cli, tmp_path, monkeypatch, named):
    build, folder = installation.find([]), tmp_path / "my llama/build/bin"
    folder.mkdir(parents=True)
    (folder / "libggml-base.so").symlink_to(build.base)
    (folder / "libggml-cpu-x64.so").symlink_to(build.cpu[0])
    monkeypatch.setenv("ACL_VALIDATE_CACHE", str(tmp_path / "empty"))
    run = cli("repro", CASE, "--backend", f"ggml:{named}")
    assert (run.returncode, run.stdout.split()[:1]) == (0, ["PASS"]), run.stderr


@pytest.mark.runtime("ggml")
def test_the_stock_suite_finds_the_loss_over_long_contexts(cli, tmp_path):
    run = cli("run", "--backend", "ggml", "--op", "attention", "--dtype", "float16", "--no-known", "--out", "out", "-v")
    failed = [row for row in results(tmp_path / "out") if row["status"] == "fail"]
    assert any(row["shapes"]["k"][2] >= 8192 for row in failed)
    assert "flush=True" not in run.stdout
