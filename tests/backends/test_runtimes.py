"""Each bundled backend on its real runtime: a sample of precommit. `make publish` runs the whole of it."""

import pytest
from sample_backends import results

from acl_validate import Place, find_kernels
from acl_validate.backends import catalog

# One shard in this many, so that each takes well under a minute.
SHARDS = {
    "onnxruntime": 16,
    "torch": 16,
    "paddle": 28,
    "litert": 24,
    "acl": 32,
    "openvino": 50,
    "jax": 70,
    "ggml": 16,
    "opencv": 30,
    "tract": 30,
}
# torch has views in each of its many types, so a few types stand for the rest.
DTYPES = {"torch": ["float32", "bfloat16", "int8", "qasymm8"]}


def on_its_runtime(names):
    return [pytest.param(name, marks=pytest.mark.runtime(name)) for name in names]


def test_known_failures_follow_the_device():
    def files(spec):
        return {file.name.partition(".")[0] for file in catalog.known_files(spec)}

    assert files("torch") == files("torch:cpu") == {"any_device", "cpu"}
    assert files("torch:cuda") == files("torch:cuda:1") == {"any_device", "cuda"}


def test_every_bundled_backend_is_sampled():
    assert sorted(SHARDS) == catalog.bundled()


@pytest.mark.parametrize("name", on_its_runtime(SHARDS))
def test_a_sample_passes(cli, tmp_path, name):
    dtypes = [f"--dtype={dtype}" for dtype in DTYPES.get(name, ())]
    run = cli("run", "--backend", name, *dtypes, "--shard", f"1/{SHARDS[name]}", "--out", "out", timeout=3000)
    assert run.returncode == 0, run.stdout[-8000:] + run.stderr[-2000:]
    assert sum(row["status"] == "pass" for row in results(tmp_path / "out")) > 400


@pytest.mark.runtime("onnxruntime")
def test_max_pooling_of_minus_infinity_is_a_known_failure_of_onnxruntime(cli):
    arguments = (
        "repro",
        "max_pool:float32:NCHW:x=1x2x1x131:kernel=4x2:stride=4x3:pads=3,3x0,1:data=neg_inf",
        "--backend",
        "onnxruntime",
    )
    known, plain = cli(*arguments), cli(*arguments, "--no-known")
    assert (known.returncode, known.stdout.split()[0]) == (0, "KNOWN")
    assert (plain.returncode, "got -3.40282e+38, expected -inf" in plain.stdout) == (1, True)


@pytest.mark.runtime("torch")
def test_a_device_that_torch_lacks_is_bad_input(cli):
    run = cli("run", "--backend", "torch:cuda:99")
    assert (run.returncode, "cannot use the device" in run.stderr) == (2, True)


@pytest.mark.runtime("acl", "onnxruntime")
def test_places_choose_between_real_backends():
    found = find_kernels("max_pool", [Place("arm", "qasymm8", "NHWC"), Place("cpu", "float32")])
    assert found[0].backend == "acl"
    assert "onnxruntime" in [kernel.backend for kernel in found[1:]]


@pytest.mark.runtime("jax")
def test_jax_is_spared_a_resize_that_would_take_gigabytes(cli):
    case = "resize:float32:NCHW:x=1x1x20000:output_size=10000:mode=linear:nearest=round_prefer_ceil:data=random"
    assert "a weight for each pair" in cli("repro", case, "--backend", "jax").stdout
