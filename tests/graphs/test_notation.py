"""How a graph is written, and what its id says."""

import pytest

from acl_validate.core.errors import UsageError
from acl_validate.importers.case_file import read_cases, write_cases
from acl_validate.signatures import make_case, parse_id

SHAPES = {"x0": (1, 3, 5, 5), "w0": (3, 3, 3, 3)}
ID = "graph:float32:NCHW:x0=1x3x5x5:w0=3x3x3x3:nodes=conv..x0,w0..pads=1x1+add..t0,x0+relu..t1:data=random"


@pytest.mark.parametrize(
    "nodes",
    [
        "relu(conv(x0, w0, pads=1) + x0)",
        "y = conv(x0, weights=w0, pads=((1, 1), (1, 1)), stride=1); relu(add(y, x0))",
        "\n  y = conv(x0, w0, pads='1')  # the layer\r\n  y = y + x0\r\n  relu(y)\n",
        ["y = conv(x0, w0, pads=\u201c1\u201d)", "relu(y\u00a0+ x0)"],
    ],
)
def test_every_spelling_gives_one_id(nodes):
    case = make_case("graph", {"nodes": nodes, **SHAPES})
    assert case.id == ID == parse_id(ID).id
    assert [output.shape for output in case.outputs] == [(1, 3, 5, 5)]


@pytest.mark.parametrize("suffix", ["csv", "json", "toml"])
def test_a_graph_goes_through_a_case_file(tmp_path, suffix):
    typed = make_case("graph", {"nodes": "y = gather(w0, x0); -y", "w0": (5, 2), "x0": (3,), "types": {"x0": "int32"}})
    cases = [parse_id(ID), typed, make_case("graph", {"nodes": "y = -x0; y * 1e-30", "x0": (2,), "also": "t0"})]
    write_cases(cases, tmp_path / f"cases.{suffix}")
    assert [case.id for case in read_cases(tmp_path / f"cases.{suffix}")] == [case.id for case in cases]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("relu(conv(x0, w0)", "is not a graph"),
        ("rleu(conv(x0, w0))", "relu"),
        ("conv(x0, w0, strides=2)", "stride"),
        ("conv(x0, w0) + y", "'y', which it has not defined"),
        ("conv(x0, w0) + x1", "x1 has no shape"),
        ("conv(x0, w0) + x0", "node t1"),
        ("relu(x0)", "no node uses w0"),
        ("cast(x0, to=float16) * conv(x0, w0, pads=1)", "takes y as float16, but t1 is float32"),
        ("__import__('os').getcwd()", "is not an operator's call"),
    ],
)
def test_a_mistake_is_named(nodes, message):
    with pytest.raises(UsageError, match=message):
        make_case("graph", {"nodes": nodes, **SHAPES})
