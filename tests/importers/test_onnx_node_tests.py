"""The references against the expected values of ONNX's own node tests, and docs/onnx-tests.md against the outcome.

Run this file as a script to write that page's tables again.
"""

import functools
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest

from acl_validate.core.dtypes import widen
from acl_validate.importers.layers.calls import rounded
from acl_validate.importers.layers.coverage import IDLE
from acl_validate.importers.onnx.evaluator import Evaluator
from acl_validate.importers.onnx.nodes import rules
from acl_validate.importers.onnx.protos import opsets_of, value_of_array
from acl_validate.signatures.cases import make_case, row_of

PAGE = Path(__file__).parents[2] / "docs" / "onnx-tests.md"
COPIES = ("Identity", "Dropout")  # no reference is involved
# Some of the nodes that have no rule, and that ONNX defines by other nodes.
DEFINED = (
    *("Mish", "Selu", "Shrink", "Softsign", "ThresholdedRelu", "ReduceL1", "ReduceL2", "ReduceLogSum"),
    *("CenterCropPad", "HannWindow", "NegativeLogLikelihoodLoss"),
)
NODE_TYPES = sorted({name for name in (*rules(), *DEFINED) if "." not in name} - set(COPIES))
COUNTS = "## Counts\n"
# Tests that map, but whose expected values follow another definition than the mapping's, and what they need instead.
CHANGED = {"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": {"divisor": "kernel"}}


@functools.cache
def node_tests():
    """The single-node tests of each mapped node type, those on sequences aside."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = collect_testcases(None)
    found = defaultdict(list)
    for test in every:
        graph, nodes = test.model.graph, test.model.graph.node
        on_tensors = all(item.type.HasField("tensor_type") for item in (*graph.input, *graph.output))
        if len(nodes) == 1 and on_tensors and nodes[0].op_type in NODE_TYPES:
            found[nodes[0].op_type].append(test)
    return found


def _arrays(items, described):
    arrays = (onnx.numpy_helper.to_array(i) if isinstance(i, onnx.TensorProto) else np.asarray(i) for i in items)
    return {item.name: array for item, array in zip(described, arrays)}


def stepped(test):
    """The node's step, and the expected value of each of its outputs."""
    graph, ((given, wanted),) = test.model.graph, test.data_sets
    inputs, outputs = _arrays(given, graph.input), _arrays(wanted, graph.output)
    (proto,) = graph.node

    def compute(case, arrays):
        return rounded(make_case(case.op, row_of(case) | CHANGED.get(test.name, {})), arrays)

    values = [value_of_array(inputs[name], constant=False) if name else None for name in proto.input]
    step = Evaluator(opsets_of(test.model), Path(), compute).step(proto, values)
    return step, [outputs.get(name) for name in proto.output]


def pairs(test):
    """Our value and ONNX's, for each output. Those after the first may be stand-ins, from ONNX's own code."""
    step, wanted = stepped(test)
    found = [(ours.data, theirs) for ours, theirs in zip(step.outputs, wanted) if theirs is not None]
    assert all(ours.dtype == theirs.dtype for ours, theirs in found)
    return found[:1] if step.stand_in else found


def check(test):
    for ours, theirs in pairs(test):
        assert ours.shape == theirs.shape
        if theirs.dtype.kind in "iub":
            np.testing.assert_array_equal(ours, theirs)
        else:
            # ONNX's own runner allows bfloat16 this much.
            rtol = max(test.rtol, 2**-6) if theirs.dtype.name == "bfloat16" else test.rtol
            # These were computed in float32, and hold its rounding error where the exact value is 0.
            noise = np.spacing(abs(theirs).max()) if test.name.startswith("test_dft_inverse") else 0
            np.testing.assert_allclose(widen(ours), widen(theirs), rtol, test.atol + noise)


@functools.cache
def outcomes(op_type):
    """The tests that map, and the names of the others by reason."""
    taken, left_out = [], defaultdict(list)
    for test in node_tests()[op_type]:
        if (reason := stepped(test)[0].reason) in (None, IDLE):
            taken.append(test)
        else:
            left_out[reason].append(test.name.removeprefix("test_"))
    return taken, left_out


@pytest.mark.parametrize("op_type", NODE_TYPES)
def test_the_references_give_onnx_s_expected_values(op_type):
    if not node_tests()[op_type]:
        pytest.skip("this version of onnx has no test of it")
    taken, _ = outcomes(op_type)
    assert taken, "no test of this node type maps"
    failures = {}
    for test in taken:
        try:
            check(test)
        except AssertionError as error:
            failures[test.name] = " ".join(str(error).split())[:400]
    assert not failures, "\n".join(f"{name}: {error}" for name, error in failures.items())


def tables():
    """All of the page from its first table on."""
    found = {op_type: outcomes(op_type) for op_type in sorted(node_tests()) if node_tests()[op_type]}
    operators = {
        op_type: sorted({call.case.op for test in taken for call in stepped(test)[0].calls})
        for op_type, (taken, _) in found.items()
    }
    counts = [
        (op_type, ", ".join(f"`{op}`" for op in operators[op_type]), len(taken), sum(map(len, left_out.values())))
        for op_type, (taken, left_out) in found.items()
    ]
    reasons = [
        (op_type, reason, ", ".join(f"`{name}`" for name in sorted(names)))
        for op_type, (_, left_out) in found.items()
        for reason, names in sorted(left_out.items())
    ]
    reproduced, left_out = (sum(row[column] for row in counts) for column in (2, 3))
    return (
        f"{COUNTS}\nWith onnx {onnx.__version__}, the references reproduce {reproduced} tests "
        f"of {len(counts)} node types. {left_out} more tests of those types are left out.\n\n"
        f"{_table(('Node type', 'Operators', 'Reproduced', 'Left out'), counts)}\n"
        f"## Left out\n\n{_table(('Node type', 'Reason', 'Tests'), reasons)}"
    )


def _table(columns, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (columns, ["---"] * len(columns), *rows))


def test_the_page_is_true():
    page = PAGE.read_text()
    if f"With onnx {onnx.__version__}," not in page:
        pytest.skip("the page counts the tests of another version of onnx")
    assert page[page.index(COUNTS) :] == tables(), f"run `python {Path(__file__).name}` to write it again"
    assert all(name.removeprefix("test_") in page for name in CHANGED)


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(COUNTS)[0] + tables())
