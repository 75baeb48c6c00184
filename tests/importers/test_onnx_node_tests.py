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
from acl_validate.core.shapes import channels_last
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.importers.onnx.nodes import Unmapped, layer_of, rules
from acl_validate.importers.onnx.protos import node_of, opsets_of, value_of_array
from acl_validate.tolerance.precision import Precision

PAGE = Path(__file__).parents[2] / "docs" / "onnx-tests.md"
COUNTS = "## Counts\n"
# Tests that map, but whose expected values follow another definition than the mapping's, and what they need instead.
CHANGED = {"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": {"divisor": "kernel"}}


@functools.cache
def node_tests():
    """The single-node tests of each mapped node type."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = collect_testcases(None)
    found = defaultdict(list)
    for test in every:
        nodes = test.model.graph.node
        if len(nodes) == 1 and nodes[0].op_type in rules():
            found[nodes[0].op_type].append(test)
    return found


def _arrays(items, described):
    arrays = (onnx.numpy_helper.to_array(i) if isinstance(i, onnx.TensorProto) else np.asarray(i) for i in items)
    return {item.name: array for item, array in zip(described, arrays)}


def mapped(test):
    """The node, its layer and case, and the expected value of each of its outputs. Raises Unmapped."""
    graph, ((given, wanted),) = test.model.graph, test.data_sets
    inputs, outputs = _arrays(given, graph.input), _arrays(wanted, graph.output)
    (proto,) = graph.node
    node = node_of(
        proto, [value_of_array(inputs[name]) if name else None for name in proto.input], opsets_of(test.model)
    )
    layer = layer_of(node)
    layer.attrs.update(CHANGED.get(test.name, {}))
    return node, layer, layer.case(), [outputs.get(name) for name in proto.output]


def compute(case, inputs):
    """What the reference gives, as an `Expected` for each output."""
    with np.errstate(all="ignore"):
        return find_fixture(case.op).expect(case, inputs, Precision(case.outputs[0].dtype))


def stored(case, position, value):
    """A reference's value as the node would hold it."""
    tensor = case.outputs[position]
    if tensor.dtype.kind == "quantized":
        codes = np.rint(value / case.attrs["out_scale"]) + case.attrs["out_zero_point"]
        value = np.clip(codes, tensor.dtype.min, tensor.dtype.max)
    with np.errstate(all="ignore"):
        value = tensor.dtype.round(value) if tensor.dtype.kind == "float" else value.astype(tensor.dtype.storage)
    return channels_last(value) if tensor.moved else value


def unrolled(node, case, inputs):
    """The last hidden state of a recurrent node's first direction, from one cell for each time step."""
    steps = node[0].data.swapaxes(0, 1) if node.get("layout") else node[0].data
    for x in steps[::-1] if node.get("direction") == "reverse" else steps:
        state = [item.value for item in compute(case, inputs | {"x": x})]
        inputs = inputs | dict(zip("hc", state))
    return inputs["h"]


def pairs(test):
    """Our value and ONNX's, for each output."""
    node, layer, case, wanted = mapped(test)
    inputs = {name: layer.inputs[name].data for name in case.inputs}
    if node.op_type in ("RNN", "LSTM"):
        return [(unrolled(node, case, inputs), wanted[1][:, 0] if node.get("layout") else wanted[1][0])]
    ours = [stored(case, position, item.value) for position, item in enumerate(compute(case, inputs))]
    if node.op_type == "NonMaxSuppression":
        return [(ours[0][ours[0] >= 0], wanted[0][~wanted[0][:, :2].any(1), 2])]
    if node.op_type in ("Attention", "RotaryEmbedding") and node[0].rank == 3:
        ours = [ours[0].swapaxes(1, 2).reshape(*node[0].shape[:2], -1)]
    if node.op_type == "Gemm":
        ours = [ours[0].reshape(*wanted[0].shape[:-1], ours[0].shape[1])]
    assert [value.dtype for value in ours] == [value.dtype for value in wanted[: len(ours)]]
    return list(zip(ours, wanted))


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
        try:
            mapped(test)
        except Unmapped as reason:
            left_out[str(reason)].append(test.name.removeprefix("test_"))
        else:
            taken.append(test)
    return taken, left_out


@pytest.mark.parametrize("op_type", sorted(name for name in rules() if "." not in name))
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
    operators = {op_type: sorted({mapped(test)[1].op for test in taken}) for op_type, (taken, _) in found.items()}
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
