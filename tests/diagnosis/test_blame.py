"""`blame` on small models, with faults planted in ONNX Runtime and in a backend of single kernels."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from acl_validate.core.limits import DEFAULT_LIMITS
from acl_validate.importers.blaming import blame_file
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target

needs_runtime = pytest.mark.runtime("onnxruntime")

KERNELS = """
import numpy as np
from acl_validate import Backend

backend = Backend("mine")
backend.kernel("matmul", dtypes=["float32"])(lambda a, b: a @ b)
backend.kernel("add", dtypes=["float32"])(lambda x, y: x + y)
backend.kernel("tanh", dtypes=["float32"])(lambda x: np.tanh(x) * np.float32(GAIN))
"""


def write_model(folder, blocks=10, more=()):
    """Residual blocks, so that some edges are long and some tensors have two readers."""
    random, nodes, weights, x = np.random.default_rng(0), [], [], "x"
    for block in range(blocks):
        weights.append(numpy_helper.from_array(random.normal(0, 0.2, (16, 16)).astype(np.float32), f"w{block}"))
        for op, name, inputs in (
            ("MatMul", f"product{block}", [x, f"w{block}"]),
            ("Tanh", f"tanh{block}", [f"product{block}.y"]),
            ("Add", f"sum{block}", [f"tanh{block}.y", x]),
        ):
            nodes.append(helper.make_node(op, inputs, [f"{name}.y"], name))
        x = f"sum{block}.y"
    nodes += [helper.make_node(op, [nodes[-1].output[0]], [f"{op}.y"], op) for op in more]
    ends = ([helper.make_tensor_value_info(name, 1, ["rows", 16])] for name in ("x", nodes[-1].output[0]))
    graph = helper.make_graph(nodes, "blocks", *ends, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "m.onnx")
    np.savez(folder / "feed.npz", x=random.normal(size=(5, 16)).astype(np.float32))


def blamed(folder, backend, model="m.onnx", feed="feed.npz"):
    runner = Runner(open_target(backend, in_process=True))
    return blame_file(folder / model, folder / feed, runner, DEFAULT_LIMITS, folder / "small.onnx")


@needs_runtime
def test_a_right_runtime_passes(cli, tmp_path):
    write_model(tmp_path)
    done = cli("blame", "m.onnx", "--inputs", "feed.npz", "--backend", "onnxruntime", "--save", "s.onnx", "--out", "o")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("m.onnx: 30 of 30 nodes judged (100%)")
    assert not (tmp_path / "s.onnx").exists()
    assert (tmp_path / "o/report.html").read_text().count('class="node"') == 30


@needs_runtime
@pytest.mark.parametrize(
    ("name", "fault", "named"),
    [
        ("tanh4", {"gain": 1.0001}, ["tanh4"]),
        ("sum9", {"offset": np.eye(5, 16, 15) / 1000}, ["sum9"]),
        ("product6", {"gain": 1.001, "hidden": True}, ["product6", "tanh6"]),
        ("sum2", {"gain": 1.001, "hidden": True, "reader": "sum3"}, ["sum2", "sum3"]),
        ("tanh1", {"gain": 1.01, "reader": "sum4"}, ["tanh1", "sum4"]),
        ("product0", {"gain": 1.01, "reader": "sum9"}, ["product0", "sum9"]),
    ],
)
def test_the_fewest_nodes_are_named_and_saved(tmp_path, name, fault, named):
    from planted_nodes import planted

    write_model(tmp_path)
    found = blamed(tmp_path, planted(name, **fault))
    assert [[node.name for node in item.nodes] for item in found.faults] == [named]
    onnx.checker.check_model(tmp_path / "small.onnx")
    assert [node.name for node in onnx.load(tmp_path / "small.onnx").graph.node] == named
    (tmp_path / "small.onnx").rename(tmp_path / "again.onnx")
    assert blamed(tmp_path, "onnxruntime", "again.onnx", "small.npz").passed
    assert not blamed(tmp_path, planted(name, **fault), "again.onnx", "small.npz").passed


@needs_runtime
def test_a_random_node_is_not_judged(tmp_path):
    write_model(tmp_path, blocks=2, more=["RandomNormalLike"])
    found = blamed(tmp_path, "onnxruntime")
    assert (found.passed, found.judged, found.nodes) == (True, 6, 7)
    assert "were not judged" in found.outputs


@pytest.mark.parametrize(("gain", "code"), [(1, 0), (1.001, 1)])
def test_single_kernels_give_the_first_wrong_layer(cli, tmp_path, gain, code):
    write_model(tmp_path, blocks=3, more=["Sin"])
    (tmp_path / "mine.py").write_text(KERNELS.replace("GAIN", str(gain)))
    done = cli("blame", "m.onnx", "--inputs", "feed.npz", "--backend", "mine.py", "--save", "s.onnx", "--out", "o")
    assert done.returncode == code, done.stderr
    found = json.loads((tmp_path / "o/blame.json").read_text())
    assert (found["judged"], found["nodes"]) == (9, 10)
    assert [fault["nodes"] for fault in found["faults"]][:1] == [["tanh0"]] * code
    assert (tmp_path / "s.onnx").exists() == bool(code)


def test_the_feed_is_never_overwritten(cli, tmp_path):
    write_model(tmp_path, blocks=1)
    done = cli("blame", "m.onnx", "--inputs", "feed.npz", "--backend", "mine.py", "--save", "feed.onnx")
    assert (done.returncode, "would overwrite feed.npz" in done.stderr) == (2, True)


@pytest.mark.runtime("torch")
def test_a_module_under_a_compiler_with_a_wrong_fusion(tmp_path):
    import torch

    from acl_validate import blame_module, torch_backend

    def compiler(function):
        """Right, but for a linear layer that feeds a tanh."""
        if not isinstance(function, torch.fx.GraphModule):
            return function
        for node in function.graph.nodes:
            if node.target is torch.ops.aten.tanh.default and node.args[0].target is torch.ops.aten.linear.default:
                node.target = torch.ops.aten.hardtanh.default
        function.recompile()
        return function

    torch.manual_seed(0)
    layers = torch.nn.Conv1d(2, 4, 3), torch.nn.BatchNorm1d(4), torch.nn.LayerNorm(6), torch.nn.Linear(6, 5)
    module, x = torch.nn.Sequential(*layers, torch.nn.Tanh(), torch.nn.Softmax(-1)).eval(), torch.randn(3, 2, 8)
    found = blame_module(module, x, backend="torch", out=tmp_path)
    assert (found.judged, found.nodes, "within their bound" in found.outputs) == (6, 6, True)
    with pytest.raises(AssertionError, match=r"FAIL  3/linear \(linear\), 4/tanh \(tanh\)\n"):
        blame_module(module, x, backend=torch_backend("mine", compile=compiler), out=tmp_path)
