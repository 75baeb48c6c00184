"""`--model` with `--inputs`: each layer on what it really meets."""

import json
import shlex
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

from acl_validate import UsageError
from acl_validate.importers.layers.coverage import NO_VALUES, RANDOM
from acl_validate.importers.models import read_on_feeds
from acl_validate.importers.onnx.model import steps_on_feed

# The subtraction is wrong only where the difference is below -100, which generated data never is.
BACKEND = """
import numpy as np
from acl_validate import Backend

backend = Backend("mine")
backend.kernel("sub", dtypes=["float32"])(lambda x, y: np.maximum(x - y, np.float32(-100)))
backend.kernel("relu", dtypes=["float32"])(lambda x: np.maximum(x, 0))
"""
NET = """g (float[n,3] x) => (float[n,3] y) <float[3] offset = {1, 2, 500}> {
    [first] r = Relu(x)
    [shift] s = Sub(r, offset)
    [same] i = Identity(s)
    [noise] e = RandomNormalLike(i)
    [last] y = Add(i, e)
}"""
SHARE = "model.onnx: 2 of 4 nodes judged (50%); 1 more needs no verdict"
X = np.float32([[1, -2, 3], [4, 5, -6]])


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "my": 1]> {text}')


@pytest.fixture
def files(tmp_path):
    onnx.save(parse(NET), tmp_path / "model.onnx")
    np.savez(tmp_path / "feed.npz", x=X)
    (tmp_path / "mine.py").write_text(BACKEND)
    return "--model", "model.onnx", "--inputs", "feed.npz"


def read(folder, text, **feed):
    onnx.save(parse(text), folder / "model.onnx")
    np.savez(folder / "feed.npz", **feed)
    return read_on_feeds(folder / "model.onnx", [folder / "feed.npz"], folder / "tensors")


def values(case, name):
    return np.load(case.captures[name].path)


def test_a_fault_that_only_real_values_show_is_found_reported_and_reproduced(cli, files, tmp_path):
    assert cli("run", "--backend", "mine.py", "--model", "model.onnx", "--dim", "n=2").returncode == 0
    done = cli("run", "--backend", "mine.py", *files, "--out", "out", "-n", "2")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, SHARE)
    assert "shift" in done.stdout
    command = next(line for line in done.stdout.splitlines() if "acl-validate repro" in line)
    again = cli(*shlex.split(command)[1:])
    assert again.returncode == 1
    assert "got -100, expected -" in again.stdout
    for suffix in ("html", "md", "xml", "csv", "json"):
        cli("report", "out", "--output", f"report.{suffix}")
        text = (tmp_path / f"report.{suffix}").read_text()
        if suffix == "json":
            assert json.loads(text)["models"] == [{"model": "model.onnx", "judged": 2, "nodes": 4, "exempt": 1}]
        else:
            assert "2 of 4 nodes judged" in text, suffix


def test_the_layers_can_be_written_out_and_run_without_the_model(cli, files, tmp_path):
    assert cli("list", "cases", *files, "--output", "layers.csv").returncode == 0
    (tmp_path / "model.onnx").unlink()
    done = cli("run", "--backend", "mine.py", "--cases", "layers.csv")
    assert done.returncode == 1
    assert "shift" in done.stdout


def test_ids_are_the_same_in_every_walk_though_a_node_is_random(tmp_path):
    first, second = (read(tmp_path, NET, x=X) for _ in range(2))
    assert [case.id for case in first.cases] == [case.id for case in second.cases]
    assert dict(first.uncovered_nodes)[("RandomNormalLike", RANDOM)] == ["noise"]
    np.testing.assert_array_equal(values(first.cases[1], "x"), np.maximum(X, 0))


def test_sizes_that_depend_on_the_data_are_followed(tmp_path):
    text = """g (float[n] x) => (float[?] y) <float zero = {0}> {
        positive = Greater(x, zero)
        at = NonZero(positive)
        rows = Transpose(at)
        chosen = GatherND(x, rows)
        distinct = Unique<sorted = 0>(chosen)
        y = Neg(distinct)
    }"""
    model = read(tmp_path, text, x=np.float32([5, -1, 2, 5, 0]))
    assert not model.uncovered
    assert values(model.cases[-1], "x").tolist() == [5, 2]


def test_the_branch_and_the_turns_of_a_loop_follow_the_feed(tmp_path):
    text = """g (float[2] x, int64 turns, bool up) => (float[2] y) {
        doubled = Loop(turns, , x) <body = b (int64 i, bool on, float[2] v) => (bool go, float[2] w) {
            go = Identity(on)
            w = Add(v, v)
        }>
        y = If(up) <then_branch = t () => (float[2] a) { [taken] a = Neg(doubled) },
                    else_branch = e () => (float[2] b) { [other] b = Abs(doubled) }>
    }"""
    model = read(tmp_path, text, x=np.float32([1, 3]), turns=np.int64(3), up=True)
    assert values(model.cases[-1], "x").tolist() == [8, 24]
    assert model.uncovered_nodes["Abs", "these inputs do not lead to it"] == ["other"]


def test_a_sequence_of_tensors_is_followed(tmp_path):
    text = """g (float[2,3] x) => (float[?,?] y) <int64 last = {-1}> {
        columns = SplitToSequence<axis = 1, keepdims = 0>(x)
        column = SequenceAt(columns, last)
        more = SequenceInsert(columns, column)
        joined = ConcatFromSequence<axis = 0, new_axis = 1>(more)
        y = Neg(joined)
    }"""
    model = read(tmp_path, text, x=X)
    assert [case.op for case in model.cases] == ["unstack", "concat", "neg"]
    np.testing.assert_array_equal(values(model.cases[-1], "x"), X.T[[0, 1, 2, 2]])


def test_what_follows_an_unknown_node_is_not_judged_on_made_up_values(tmp_path):
    model = read(tmp_path, "g (float[2] x) => (float[2] y) <float[2] m> { m = my.Magic(x)  y = Relu(m) }", x=X[0, :2])
    assert not model.cases
    assert set(model.uncovered) == {("my.Magic", "no operator does this"), ("Relu", NO_VALUES)}


def test_each_data_set_of_a_folder_is_a_feed(tmp_path):
    onnx.save(parse(NET), tmp_path / "model.onnx")
    for number, x in ((0, X), (10, X[:1] + 1)):
        (tmp_path / f"test_data_set_{number}").mkdir()
        onnx.save_tensor(onnx.numpy_helper.from_array(x), tmp_path / f"test_data_set_{number}/input_0.pb")
    model = read_on_feeds(tmp_path / "model.onnx", [tmp_path], tmp_path / "tensors")
    assert [case.shapes["x"] for case in model.cases if case.op == "relu"] == [(2, 3), (1, 3)]
    assert len(model.nodes("model").marks) == 4


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({}, r"x is missing\. The model takes x \(float32 \[n, 3\]\)"),
        ({"X": X, "other": X}, "x is missing; 'X' is not an input; 'other' is not an input"),
        ({"x": X.astype(np.float64)}, "x is float64, not float32"),
        ({"x": X.T}, r"x has shape \[3, 2\], not \[n, 3\]"),
    ],
)
def test_a_wrong_feed_gets_one_message(tmp_path, feed, message):
    with pytest.raises(UsageError, match=rf"feed\.npz: {message}"):
        read(tmp_path, NET, **feed)


def test_a_value_that_a_node_cannot_take_names_the_node(tmp_path):
    text = "g (int64[1] at) => (float[1] y) <float[2] table = {1, 2}> { [lookup] y = Gather(table, at) }"
    with pytest.raises(UsageError, match="node lookup: these inputs are not valid for it"):
        read(tmp_path, text, at=np.array([2]))


class Touches:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_in_a_feed_is_refused_and_never_loaded(tmp_path):
    with pytest.raises(UsageError, match="pickled Python objects"):
        read(tmp_path, NET, x=np.array([Touches(tmp_path / "touched")]))
    assert not (tmp_path / "touched").exists()


def test_a_feed_that_is_cut_short_is_refused(tmp_path):
    read(tmp_path, NET, x=X)
    with zipfile.ZipFile(tmp_path / "feed.npz") as archive:
        (tmp_path / "feed.npy").write_bytes(archive.read("x.npy")[:-4])
    with pytest.raises(UsageError, match="is cut short"):
        read_on_feeds(tmp_path / "model.onnx", [tmp_path / "feed.npy"], tmp_path / "tensors")


@pytest.mark.parametrize(
    ("flags", "message"),
    [(("--inputs", "feed.npz"), "so it needs --model"), (("--dim", "n=1"), "leave out --dim")],
)
def test_flags_that_do_not_go_together_are_refused(cli, files, flags, message):
    done = cli("run", "--backend", "mine.py", *flags, *(files if "--dim" in flags else ()))
    assert done.returncode == 2
    assert message in done.stderr


def test_memory_follows_the_live_tensors():
    nodes = " ".join(f"t{number + 1} = Neg(t{number})" for number in range(100))
    model, x = parse(f"g (float[n] t0) => (float[n] t100) {{ {nodes} }}"), np.ones(100_000, np.float32)
    list(steps_on_feed(model, Path(), {"t0": x[:1]}))  # the imports
    tracemalloc.start()
    try:
        assert sum(len(step.calls) for step in steps_on_feed(model, Path(), {"t0": x})) == 100
        assert tracemalloc.get_traced_memory()[1] < 15 * x.nbytes
    finally:
        tracemalloc.stop()
