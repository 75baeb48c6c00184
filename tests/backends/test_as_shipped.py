"""The bundled backends run what their vendors' users get, and `:plain` runs the rest."""

import numpy as np
import pytest
from bundled_findings import has_avx2_without
from one_case import status_of

from acl_validate.backends.loading import load
from acl_validate.core.errors import UsageError
from acl_validate.runner.targets import open_target

CONV = "conv:float32:{layout}:x=1x2x5x4:weights=3x2x3x3:bias=3"


def on(name, *values):
    return pytest.param(name, *values, marks=pytest.mark.runtime(name))


@pytest.mark.parametrize(
    ("name", "setting", "shipped", "plain"),
    [
        on("litert", "delegate", "XNNPACK", "none"),
        on("openvino", "shapes", "static", "static or dynamic"),
        on("paddle", "oneDNN", "in inference", None),
        on("jax", "weights", "constants", "arguments"),
    ],
)
def test_two_configurations_live_in_one_process(name, setting, shipped, plain):
    first, second = load(name), load(f"{name}:plain")
    assert (first.settings[setting], second.settings.get(setting)) == (shipped, plain)
    assert any(kernel.constants for kernel in first._manifest().kernels)
    assert not any(kernel.constants for kernel in second._manifest().kernels)
    with pytest.raises(UsageError, match="did you mean 'plain'"):
        load(f"{name}:plian")


@pytest.mark.runtime("litert")
@pytest.mark.parametrize("op", ["sigmoid", "sin"])
def test_only_xnnpack_is_wrong_on_large_arguments(op):
    if op == "sigmoid" and has_avx2_without("avx512"):
        pytest.skip("only the AVX-512 kernel gives NaN")
    case_id = f"{op}:float32:NCHW:x=15:data=binades"
    assert [status_of(name, case_id) for name in ("litert", "litert:plain")] == ["fail", "pass"]


@pytest.mark.runtime("litert")
@pytest.mark.parametrize(
    ("backend", "case_id", "nodes"),
    [
        ("litert", CONV.format(layout="NHWC"), ["CONV_2D", "DELEGATE"]),
        ("litert", CONV.format(layout="NHWC") + ":data=random+fed", ["CONV_2D"]),
        ("litert:plain", CONV.format(layout="NHWC"), ["CONV_2D"]),
        (
            "litert",
            "graph:float32:NCHW:x0=1x2x5x4:w0=3x2x3x3:nodes=conv..x0,w0+relu..t0",
            ["CONV_2D", "RELU", "TRANSPOSE", "DELEGATE"],
        ),
    ],
)
def test_xnnpack_takes_a_convolution_with_constant_weights(monkeypatch, backend, case_id, nodes):
    from ai_edge_litert.interpreter import Interpreter

    seen, invoke = [], Interpreter.invoke
    monkeypatch.setattr(Interpreter, "invoke", lambda self: seen.append(self._get_ops_details()) or invoke(self))
    assert status_of(backend, case_id) == "pass"
    assert [node["op_name"] for node in seen[0]] == nodes


@pytest.mark.runtime("openvino")
def test_openvino_declares_the_precision_that_its_models_run_in(monkeypatch):
    from acl_validate.backends.openvino import adapter

    used, infer = [], adapter.infer

    def watched(compiled, feeds):
        facts = [node.get_rt_info() for node in compiled.get_runtime_model().get_ordered_ops()]
        used.extend(fact["runtimePrecision"].astype(str) for fact in facts if fact["layerType"] == "Convolution")
        return infer(compiled, feeds)

    monkeypatch.setattr(adapter, "infer", watched)
    for name in ("openvino", "openvino:f32", "openvino:plain"):
        backend = load(name)
        assert status_of(backend, CONV.format(layout="NCHW")) == "pass"
        [conv] = [kernel for kernel in backend._manifest().kernels if kernel.op == "conv"]
        assert backend.settings["precision"] == used[-1]
        assert (conv.input_precision is None) == (used[-1] == "f32")
    assert used[-2:] == ["f32", "f32"]


@pytest.mark.runtime("openvino", "onnx")
def test_openvino_runs_a_whole_onnx_model():
    import onnx.parser

    text = '<ir_version: 8, opset_import: ["": 17]> g (float[2] a, float[2] b) => (float[2] y) { y = Sub(b, a) }'
    feeds = {"b": np.float32([5, 7]), "a": np.float32([1, 2])}
    [y] = load("openvino").run_onnx(onnx.parser.parse_model(text).SerializeToString(), feeds)
    assert y.tolist() == [4, 5]


@pytest.mark.runtime("paddle")
def test_paddle_inference_fuses_a_layer_into_one_call_of_onednn(cli, monkeypatch):
    monkeypatch.setenv("ONEDNN_VERBOSE", "1")
    case_id = CONV.format(layout="NCHW") + ":activation=relu"
    done = cli("repro", case_id, "--backend", "paddle", "--kernel", "conv_inference", "--in-process")
    assert done.returncode == 0, done.stdout + done.stderr
    assert any(",convolution," in line and "eltwise_relu" in line for line in (done.stdout + done.stderr).splitlines())


@pytest.mark.runtime("jax")
@pytest.mark.parametrize(("data", "constant"), [("random", True), ("random+fed", False)])
def test_jax_sees_the_values_of_weights(data, constant):
    import jax

    backend, traced = load("jax"), []
    [kernel] = [item.function for item in backend._kernels if item.declaration.op == "prelu"]
    prelu = kernel.row.function
    watched = lambda x, slope: traced.append(isinstance(slope, jax.core.Tracer)) or prelu(x, slope)  # noqa: E731
    kernel.row = kernel.row._replace(function=watched)
    assert status_of(backend, f"prelu:float32:NCHW:x=3x4:slope=4:data={data}") == "pass"
    assert traced == [not constant]


@pytest.mark.runtime("acl", "qemu-aarch64")
@pytest.mark.parametrize(
    ("options", "setting", "precision"),
    [("plain", "off", None), ("fast_math", "on", None), ("fast_math,max,pauth=off", "on, with bfloat16", "bfloat16")],
)
def test_acls_fast_math_is_declared_where_the_processor_has_bfloat16(options, setting, precision):
    with open_target(f"acl:{options}") as target:
        [gemm] = [kernel for kernel in target.manifest.kernels if kernel.op == "gemm"]
        assert (target.manifest.settings, gemm.input_precision) == ({"fast math": setting}, precision)
