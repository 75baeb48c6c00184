"""Real networks: every layer is covered, and ONNX Runtime passes on them."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from acl_validate.importers.onnx import read_model

LIGHT = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
NOT_LAYERS = {"it works on constants and shapes alone", "it computes nothing at inference"}


def covered(path, **dims):
    """The model's cases, once it is clear that each node that computes something has one."""
    model = read_model(path, dims)
    assert {gap.reason for gap in model.uncovered} <= NOT_LAYERS, model.uncovered
    named = sum(len(case.label.split(", ")) for case in model.cases)
    assert named + sum(model.uncovered.values()) == len(onnx.load(path).graph.node)
    return model.cases


def validate_on_onnxruntime(cli, folder, path, *arguments):
    """The statuses of each operator's cases."""
    done = cli("run", "--backend", "onnxruntime", "--model", path, "--out", folder / "out", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    lines = map(json.loads, (folder / "out" / "results.jsonl").read_text().splitlines())
    return {(line["op"], line["status"]) for line in lines if "status" in line}


def export(name, folder):
    import torch
    import torchvision

    torch.manual_seed(0)
    network, path = getattr(torchvision.models, name)(weights=None).eval(), folder / f"{name}.onnx"
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):  # equal biases would be exported as one, which no quantiser takes
            torch.nn.init.normal_(module.bias, std=0.1)
    options = {"input_names": ["images"], "dynamic_axes": {"images": {0: "batch"}}, "dynamo": False}
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), path, **options)
    return path


@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_the_light_models_are_covered(path):
    assert {"conv", "relu"} <= {case.op for case in covered(path)}


@pytest.mark.runtime("onnxruntime")
@pytest.mark.parametrize("path", LIGHT, ids=lambda path: path.stem)
def test_the_light_models_pass_on_onnxruntime(cli, tmp_path, path):
    assert validate_on_onnxruntime(cli, tmp_path, path) == {(case.op, "pass") for case in covered(path)}


@pytest.mark.runtime("torch", "onnxruntime")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name, own", [("resnet18", {"relu", "max_pool"}), ("mobilenet_v2", {"relu6"})])
def test_torchvision_s_networks_pass_on_onnxruntime(cli, tmp_path, name, own):
    path = export(name, tmp_path)
    operators = {case.op for case in covered(path, batch=1)}
    assert operators == {"conv", "add", "global_avg_pool", "flatten", "gemm", *own}
    assert validate_on_onnxruntime(cli, tmp_path, path, "--dim", "batch=1") == {(op, "pass") for op in operators}


@pytest.mark.runtime("torch", "onnxruntime")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", ["QOperator", "QDQ"])
def test_a_network_that_onnxruntime_quantised(cli, tmp_path, monkeypatch, form):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import quantization

    class Images(quantization.CalibrationDataReader):
        batches = iter([{"images": np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32)}])

        def get_next(self):
            return next(self.batches, None)

    path, types = tmp_path / "quantized.onnx", quantization.QuantType
    options = {"per_channel": True, "activation_type": types.QInt8, "weight_type": types.QInt8}
    quantization.quantize_static(
        export("resnet18", tmp_path), path, Images(), quantization.QuantFormat[form], **options
    )
    heavy = ("conv", "add", "global_avg_pool", "fully_connected")
    found = {(case.op, case.dtype) for case in covered(path, batch=1) if case.op in (*heavy, "gemm")}
    assert found == {(op, "qasymm8_signed") for op in heavy}
    statuses = validate_on_onnxruntime(cli, tmp_path, path, "--dim", "batch=1")
    assert {entry for entry in statuses if entry[0] in heavy} == {(op, "pass") for op in heavy}
