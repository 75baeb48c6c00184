"""`onnx_backend`, as someone with a runtime of their own meets it."""

import itertools
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from sample_backends import results, statuses, write_cases

from acl_validate import Unsupported, UsageError, onnx_backend
from acl_validate.fixtures.suite import suite
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import InProcess
from acl_validate.signatures.cases import parse_id

ROOT = Path(__file__).parents[2]
RELU = "relu:float32:NCHW:x=2x3:data=random"
CONV = "conv:float32:NCHW:x=1x2x5x5:weights=3x2x3x3:bias=3:data=random"


def evaluate(model):
    """ONNX's own evaluator is no oracle, but it is right on these few cases."""
    evaluator = ReferenceEvaluator(model)
    return lambda feeds: evaluator.run(None, feeds)


def run_case(backend, case_id):
    target, case = InProcess(backend), parse_id(case_id)
    return Runner(target).run(case, target.manifest.position(case, case.op))


def model_of(case_id, **options):
    seen = []
    backend = onnx_backend("mine", lambda model: seen.append(model) or evaluate(model), **options)
    assert run_case(backend, case_id).status == "pass"
    return onnx.load_from_string(seen[0])


def write_runtime(folder, load):
    source = f"""\
import os
import numpy as np, onnx
from onnx.reference import ReferenceEvaluator
from acl_validate import Unsupported, onnx_backend
{textwrap.dedent(load)}
backend = onnx_backend("mine", load, dtypes=["float32"])
"""
    (folder / "mine.py").write_text(source)


def test_it_has_at_least_ninety_operators():
    assert len(onnx_backend("mine", evaluate)._manifest().by_op) >= 90


def test_importing_it_needs_no_onnx():
    code = "import sys; sys.modules['onnx'] = None; from acl_validate import *; onnx_backend('mine', print)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "UsageError: onnx_backend needs onnx: pip install" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"load": None}, "`load` must be a function"),
        ({"opset": 3}, "`opset` must be from 7"),
        ({"opset": "21"}, "`opset` must be from 7"),
        ({"dtypes": []}, "must not be empty"),
        ({"dtypes": ["float33"]}, "float32"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(UsageError, match=cause):
        onnx_backend("mine", **{"load": evaluate, **options})


def test_dtypes_narrow_inputs_and_outputs():
    kernels = onnx_backend("mine", evaluate, dtypes=[np.float32, "S32"])._manifest().kernels
    assert {dtype for kernel in kernels for dtype in kernel.dtypes} == {"float32", "int32"}
    assert [set(kernel.only["to"]) for kernel in kernels if kernel.op == "cast"] == [{"float32", "int32"}]


def test_weights_are_initializers_unless_the_case_feeds_them():
    def names(values):
        return {value.name for value in values}

    usual, fed = model_of(CONV).graph, model_of(f"{CONV}+fed").graph
    assert (names(usual.input), names(usual.initializer)) == ({"x"}, {"weights", "bias"})
    assert (names(fed.input), names(fed.initializer)) == ({"x", "weights", "bias"}, set())


def test_an_older_opset_gets_what_it_can_express():
    def node_types(opset):
        return [node.op_type for node in model_of("gelu:float32:NCHW:x=5:data=random", opset=opset).graph.node]

    assert node_types(20) == ["Gelu"] and "Erf" in node_types(13)
    old = onnx_backend("mine", evaluate, opset=9)
    assert "gather_elements" not in old._manifest().by_op
    ceil = run_case(old, "max_pool:float32:NCHW:x=1x1x5:kernel=2:stride=2:rounding=ceil:data=random")
    assert (ceil.status, ceil.message) == ("unsupported", "MaxPool has no attribute ceil_mode in opset 9")


def test_models_pass_the_checker_in_old_and_new_opsets():
    checked = []

    def load(model):
        onnx.checker.check_model(model, full_check=True)
        checked.append(model)
        raise Unsupported("checked")

    runners = [Runner(InProcess(onnx_backend("mine", load, opset=opset))) for opset in (7, 11, 13, 18, 23)]
    for kernel in runners[-1].target.manifest.kernels:
        stock = itertools.islice(suite(kernel, dtypes=kernel.dtypes[:1]), 0, 6, 3)
        for case, runner in itertools.product(stock, runners):
            for position in runner.target.manifest.by_op.get(case.op, ()) if kernel.signature.cost(case) < 1e5 else ():
                result = runner.run(case, position)
                assert result.status == "unsupported", (result.id, result.message)
    assert len(checked) > 500


def test_only_unsupported_is_a_refusal():
    def raising(error):
        def load(model):
            raise error

        return run_case(onnx_backend("mine", load), RELU)

    assert (raising(Unsupported("no Relu")).status, raising(NotImplementedError("no Relu")).status) == (
        "unsupported",
        "error",
    )


@pytest.mark.parametrize(
    ("wrap", "status"),
    [
        (tuple, "pass"),
        (lambda outputs: outputs[0], "pass"),
        (lambda outputs: {"relu": outputs[0]}, "pass"),
        (lambda outputs: {"other": outputs[0]}, "error"),
        (lambda outputs: None, "error"),
        (lambda outputs: [], "fail"),
        (lambda outputs: [outputs[0].astype(np.float64)], "fail"),
    ],
)
def test_what_a_runtime_may_return(wrap, status):
    backend = onnx_backend("mine", lambda model: lambda feeds: wrap(evaluate(model)(feeds)))
    assert run_case(backend, RELU).status == status


def test_a_declaration_added_afterwards_counts():
    def approximate(model):
        return lambda feeds: [evaluate(model)(feeds)[0] * np.float32(1 + 1e-5)]

    backend, case = onnx_backend("mine", approximate), "exp:float32:NCHW:x=9:data=small"
    assert run_case(backend, case).status == "fail"
    backend.declare("exp", ulps=200)
    assert run_case(backend, case).status == "pass"


def test_a_panic_or_an_abort_costs_one_case(cli, tmp_path):
    load = """
    class Panic(BaseException):
        pass

    def load(model):
        size = onnx.load_from_string(model).graph.input[0].type.tensor_type.shape.dim[0].dim_value
        if size == 2:
            raise Panic("index out of bounds")
        if size == 3:
            os.abort()
        return lambda feeds: ReferenceEvaluator(model).run(None, feeds)
    """
    write_runtime(tmp_path, load)
    cases = write_cases(tmp_path, *(f"relu,float32,{size}" for size in (1, 2, 3, 4)), header="op,dtype,x")
    assert cli("run", "--backend", "mine.py", "--cases", cases, "--out", "out").returncode == 1
    assert [status for _, _, status in statuses(tmp_path / "out")] == ["pass", "error", "crash", "pass"]


@pytest.mark.runtime("onnxruntime")
def test_a_fault_in_packed_weights_is_caught(cli, tmp_path):
    """The planted fault drops the last weight of a Conv, only where the weights are an initializer."""
    load = """
    import onnxruntime

    def load(data):
        model = onnx.load_from_string(data)
        packed = {node.input[1] for node in model.graph.node if node.op_type == "Conv"}
        for tensor in model.graph.initializer:
            if tensor.name in packed:
                weights = onnx.numpy_helper.to_array(tensor).copy()
                weights.flat[-1] = 0
                tensor.CopyFrom(onnx.numpy_helper.from_array(weights, tensor.name))
        session = onnxruntime.InferenceSession(model.SerializeToString())
        return lambda feeds: session.run(None, feeds)
    """
    write_runtime(tmp_path, load)
    rows = "conv,float32,1x2x5x5,3x2x3x3,random", "conv,float32,1x2x5x5,3x2x3x3,random+fed"
    cases = write_cases(tmp_path, *rows, header="op,dtype,x,weights,data")
    assert cli("run", "--backend", "mine.py", "--cases", cases, "--out", "own").returncode == 1
    assert {row["data"]: row["status"] for row in results(tmp_path / "own")} == {"random": "fail", "random+fed": "pass"}
    stock = cli("run", "--backend", "mine.py", "--op", "conv", "--max-cost", "500", "--shard", "1/20", "--out", "stock")
    assert stock.returncode == 1 and any(row["status"] == "fail" for row in results(tmp_path / "stock"))


@pytest.mark.runtime("onnxruntime")
class TestOnnxRuntime:
    def test_two_configurations_live_in_one_process(self):
        from acl_validate.backends.onnxruntime.adapter import make

        shipped, plain = make([]), make(["plain", "cpu"])
        assert [backend.settings["optimisations"] for backend in (shipped, plain)] == ["all", "none"]
        assert [backend.settings["weights"] for backend in (shipped, plain)] == ["initializers", "inputs"]
        assert [run_case(backend, CONV).status for backend in (shipped, plain, shipped)] == ["pass"] * 3

    def test_diff_compares_them_and_says_what_was_on(self, cli):
        for spec, out in (("onnxruntime:plain", "plain"), ("onnxruntime", "shipped")):
            run = cli("run", "--backend", spec, "--op", "prelu", "--dtype", "float32", "--out", out)
            assert run.returncode == 0, run.stdout
        assert "optimisations: all" in run.stdout
        for folders in (("plain", "shipped"), ("shipped", "plain")):
            diff = cli("diff", *folders)
            assert diff.returncode == 0 and "optimisations: none" in diff.stdout, diff.stdout

    @pytest.mark.parametrize(("options", "cause"), [(["plian"], "plain"), (["cpu", "cpu"], "one provider")])
    def test_a_bad_option_is_named(self, options, cause):
        from acl_validate.backends.onnxruntime.adapter import make

        with pytest.raises(UsageError, match=cause):
            make(options)


@pytest.mark.runtime("tinygrad")
def test_the_tinygrad_example(cli, tmp_path):
    example = shutil.copy(ROOT / "examples/tinygrad_backend.py", tmp_path)
    command = Path(example).read_text().split('"""')[1].strip().splitlines()[-1]
    run = cli(*command.split()[1:], "--out", "out")
    assert run.returncode == 0, run.stdout
    assert {row["op"] for row in results(tmp_path / "out") if row["status"] == "pass"} == {
        "matmul",
        "softmax",
        "avg_pool",
    }
