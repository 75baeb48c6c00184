"""The stock patterns on real optimisers, and on one with a rewrite that is too eager."""

import json

import onnx
import pytest

from acl_validate import onnx_backend
from acl_validate.diagnosis.shrink import shrink
from acl_validate.fixtures.suite import suite
from acl_validate.graphs.patterns import PATTERNS, drafts
from acl_validate.importers.case_file import write_cases
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures import make_case


def test_every_pattern_fits_together_at_each_size():
    for pattern in PATTERNS:
        found = drafts(pattern, (pattern.dtypes or ["float32"])[0])
        assert len({make_case("graph", {"dtype": d.dtype} | d.row()) for d in found}) == len(pattern.shapes), (
            pattern.name
        )


@pytest.fixture(scope="module")
def eager():
    """It takes every second transpose for the inverse of the first."""
    from acl_validate.backends.onnxruntime.adapter import make

    runtime = make([])

    def load(data):
        model = onnx.load_model_from_string(data)
        transposes = {node.output[0]: node for node in model.graph.node if node.op_type == "Transpose"}
        for second in transposes.values():
            if (first := transposes.get(second.input[0])) is not None:
                second.CopyFrom(onnx.helper.make_node("Identity", first.input, second.output))
        return runtime.load(model.SerializeToString())

    return Runner(open_target(onnx_backend("eager", load), in_process=True))


@pytest.mark.runtime("onnxruntime")
def test_a_near_miss_shows_what_the_pattern_does_not(eager):
    position = eager.target.manifest.by_op["graph"][0]
    cases = suite(eager.target.manifest.kernels[position], dtypes=["float32"])
    statuses = {(c.label, eager.run(c, position).status) for c in cases if c.label.startswith("transposes that cancel")}
    assert {label for label, status in statuses if status != "pass"} == {"transposes that cancel, but another axis"}
    assert ("transposes that cancel", "pass") in statuses


@pytest.mark.runtime("onnxruntime")
def test_shrinking_drops_nodes_and_sizes(eager):
    position = eager.target.manifest.by_op["graph"][0]
    nodes = "y = tanh(x0 + w0); relu(permute(permute(y, perm=(1, 2, 0)), perm=(1, 2, 0)) * 3)"
    case = make_case("graph", {"nodes": nodes, "x0": (6, 6, 6), "w0": (6,)})
    small = shrink(case, lambda candidate: eager.run(candidate, position).status == "fail", 60)
    assert [node.partition("..")[0] for node in small.attrs["nodes"].split("+")] == ["permute", "permute"]
    assert max(small.shapes["x0"]) == 2


@pytest.mark.runtime("onnxruntime")
def test_a_run_records_whether_the_runtime_fused(cli, tmp_path):
    rows = [{"op": "graph", "nodes": nodes, "x0": [2, 8], "w0": [8, 4]} for nodes in ("x0 @ w0 * 3", "sin(x0 @ w0)")]
    write_cases([make_case("graph", row) for row in rows], tmp_path / "cases.json")
    assert cli("run", "--backend", "onnxruntime", "--cases", "cases.json", "--out", "run").returncode == 0
    results = map(json.loads, (tmp_path / "run/results.jsonl").read_text().splitlines())
    found = {("sin" in r["id"], *r["diagnosis"]["rewritten_as"]) for r in results if "id" in r}
    assert found == {(False, "FusedMatMul"), (True,)}


@pytest.mark.runtime("torch")
def test_a_compiler_gets_the_whole_graph_as_one_function():
    from acl_validate import torch_backend

    def compiler(function):
        return lambda *tensors: function(*reversed(tensors))

    case = make_case("graph", {"nodes": "relu(x0 - x1) * 0.5", "x0": (4, 4), "x1": (4, 4)})
    for compile_with, status in ((None, "pass"), (compiler, "fail")):
        target = open_target(torch_backend("mine", compile=compile_with), in_process=True)
        assert Runner(target).run(case, target.manifest.by_op["graph"][0]).status == status
