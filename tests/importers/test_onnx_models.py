"""Reading small ONNX models that each show one feature, and bad ones."""

import random
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from run_folders import command

from acl_validate import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS
from acl_validate.importers.case_file import read_cases
from acl_validate.importers.onnx import read_model

CONSTANT = "it works on constants and shapes alone"
SMALL_NET = """g (float[batch,3,8,8] x) => (float[?,?] y) <float[4,3,3,3] w = {ONES}, int64[2] s = {0, -1}> {
    [stem] c = Conv<pads = [1, 0, 1, 2], strides = [2, 1]>(x, w)
    [first] r = Relu(c)
    [second] t = Relu(r)
    y = Reshape(t, s)
}""".replace("ONES", ", ".join(["1"] * 108))


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "my": 1]> {text}')


@pytest.fixture
def read(tmp_path):
    def read(text, opset=21, **dims):
        onnx.save(parse(text, opset), tmp_path / "model.onnx")
        return read_model(tmp_path / "model.onnx", dims)

    return read


def ids(model):
    return [case.id.replace(":NCHW", "").removesuffix(":data=random") for case in model.cases]


def test_like_layers_are_one_case_with_all_their_names(read):
    model = read(SMALL_NET, batch=2)
    assert ids(model) == [
        "conv:float32:x=2x3x8x8:weights=4x3x3x3:stride=2x1:pads=1,1x0,2",
        "relu:float32:x=2x4x4x8",
        "reshape:float32:x=2x4x4x8:shape=2,128",
    ]
    assert [case.label for case in model.cases] == ["stem", "first, second", "Reshape(y)"]
    assert not model.uncovered


@pytest.mark.parametrize(
    "dims, message",
    [
        ({}, r"no size is given for n \(axis 0 of x\), x.1 \(axis 1 of x\); add --dim n=N --dim x.1=N"),
        ({"n": 1}, r"no size is given for x.1 \("),
        ({"N": 1}, "unknown dimension 'N'; did you mean 'n'"),
        ({"n": -1, "x.1": 1}, "dimension n must be a whole number"),
    ],
)
def test_sizes_that_are_missing_or_wrong_are_named(read, dims, message):
    with pytest.raises(UsageError, match=message):
        read("g (float[n,?] x) => (float[n,?] y) { y = Relu(x) }", **dims)


def test_computed_shapes_are_followed(read):
    model = read(
        """g (float[n,2,h,4] x) => (float[?,?,?,?] y) <float[4] f = {1, 1, 1.5, 2}> {
            s = Shape(x)
            r = Cast<to = 1>(s)
            m = Mul(r, f)
            sizes = Cast<to = 7>(m)
            big = Resize<mode = "linear">(x, , , sizes)
            y = Sigmoid(big)
        }""",
        n=1,
        h=6,
    )
    assert ids(model) == ["resize:float32:x=1x2x6x4:output_size=9x8:mode=linear", "sigmoid:float32:x=1x2x9x8"]
    assert model.uncovered == {("Cast", CONSTANT): 2, ("Mul", CONSTANT): 1, ("Shape", CONSTANT): 1}


def test_every_node_without_a_case_is_counted_with_its_reason(read):
    model = read("""g (float[2,3] x, int64[1] k) => (float[2,3] y) <float[2,3] recorded> {
        a = Sinh(x)
        b = Sinh(a)
        c = Dropout(b)
        d, e = TopK(c, k)
        f = Relu(d)
        g = Relu<slope = 2>(x)
        h = Flatten<axis = "text">(x)
        recorded = my.Custom(x)
        y = Exp(recorded)
    }""")
    assert ids(model) == ["exp:float32:x=2x3"]
    assert {str(gap): count for gap, count in model.uncovered.items()} == {
        "Sinh: no operator does this": 2,
        "Dropout: it computes nothing at inference": 1,
        "TopK: the value of input 1 depends on the model's inputs": 1,
        "Relu: the shape of an input is not known": 1,
        "Relu: no operator has its attribute slope": 1,
        "Flatten: its inputs or attributes break ONNX's definition": 1,
        "my.Custom: no operator does this": 1,
    }


@pytest.mark.parametrize(
    "opset, node, expected",
    [
        (6, "Add<broadcast = 1, axis = 1>(x, c)", "add:float32:x=1x3x4x5:y=3x1x1"),
        (6, "PRelu(x, c)", "prelu:float32:x=1x3x4x5:slope=3x1x1"),
        (6, "Clip<min = 0.0, max = 6.0>(x)", "relu6:float32:x=1x3x4x5"),
        (
            7,
            "Upsample<scales = [1.0, 1.0, 2.0, 2.0]>(x)",
            "resize:float32:x=1x3x4x5:output_size=8x10:coordinates=asymmetric:nearest=floor",
        ),
        (9, "Softmax(x)", "softmax:float32:x=1x60"),
        (13, "Softmax<axis = 1>(x)", "softmax:float32:x=1x3x4x5:axis=1"),
        (9, "Slice<starts = [1], ends = [99], axes = [2]>(x)", "slice:float32:x=1x3x4x5:start=0x0x1x0:stop=1x3x4x5"),
        (
            9,
            "Pad<pads = [0, 0, 1, 2, 0, 0, 3, 4], value = 1.5>(x)",
            "pad:float32:x=1x3x4x5:pads=0,0x0,0x1,3x2,4:value=1.5",
        ),
        (11, "ReduceMean<axes = [2, 3]>(x)", "reduce_mean:float32:x=1x3x4x5:axes=2,3:keepdims=true"),
        (
            9,
            "MaxRoiPool<pooled_shape = [2, 3]>(x, r)",
            "roi_pool:float32:x=1x3x4x5:rois=7x5:output_size=2x3:spatial_scale=1.0",
        ),
    ],
)
def test_old_opsets(read, opset, node, expected):
    text = f"g (float[1,3,4,5] x, float[3] c, float[7,5] r) => (float[?] y) {{ y = {node} }}"
    assert ids(read(text, opset)) == [expected]


def test_a_last_window_in_the_padding_is_dropped_for_the_layers_after_it_too(read):
    text = """g (float[1,1,2] x) => (float[?,?,?] y) {
        p = MaxPool<kernel_shape = [2], strides = [3], pads = [0, 1], ceil_mode = 1>(x)
        y = Relu(p)
    }"""
    assert ids(read(text, 12))[1] == "relu:float32:x=1x1x1"


BRANCHES = """g (float[n,3] x, bool given) => (float[?,?] y) <int64 six = {6}> {
    size = Size(x)
    fixed = Equal(size, six)
    t = If(%s) <then_branch = a () => (float[?,?] p) { p = Relu(x) },
                else_branch = b () => (float[?,?] q) { q = Exp(x) }>
    y = Tanh(t)
}"""


def test_both_branches_are_covered(read):
    assert [case.op for case in read(BRANCHES % "given", n=2).cases] == ["relu", "exp", "tanh"]


def test_a_branch_that_the_sizes_rule_out_is_counted(read):
    model = read(BRANCHES % "fixed", n=2)
    assert [case.op for case in model.cases] == ["relu", "tanh"]
    assert model.uncovered["Exp", "its branch is never taken at these sizes"] == 1


def test_loops_and_functions_are_covered(read):
    model = read("""g (float[2,3] x, float[5,2,3] steps, int64 turns) => (float[?,?] y) {
        l = Loop(turns, , x) <body = a (int64 i, bool c, float[?,?] v) => (bool d, float[?,?] w) {
            d = Identity(c)
            w = Mul(v, x)
        }>
        s = Scan(l, steps) <num_scan_inputs = 1,
                            body = b (float[?,?] u, float[?,?] e) => (float[?,?] f) { f = Add(u, e) }>
        y = my.Twice(s)
    }
    <domain: "my", opset_import: ["": 21]> Twice (p) => (q) { r = Exp(p)  q = Exp(r) }""")
    assert ids(model) == ["mul:float32:x=2x3:y=2x3", "add:float32:x=2x3:y=2x3", "exp:float32:x=2x3"]


def test_external_weights_need_not_be_there(tmp_path, read):
    model, path = parse(SMALL_NET), tmp_path / "external.onnx"
    for tensor in model.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    whole = read(SMALL_NET, batch=1)
    assert read_model(path, {"batch": 1}) == whole
    (tmp_path / "weights.bin").unlink()
    without = read_model(path, {"batch": 1})
    assert without.cases == whole.cases[:2]
    assert without.uncovered == {("Reshape", "the value of input 1 is in a missing file, or cannot be folded"): 1}


QUANTIZED = """g (uint8[1,1,4,4] x) => (uint8[?,?,?,?] y) <
    int8[2,1,1,1] w = {1, 2}, float[2] ws = {0.5, 0.25}, int8[2] wz = {0, 0}, int32[2] b = {1, 2},
    float xs = {0.1}, uint8 xz = {3}, float ys = {0.2}, uint8 yz = {7}> { %s }"""
CONV = (
    "conv:qasymm8:x=1x1x4x4:weights=2x1x1x1:bias=2:%sweights_dtype=qsymm8_per_channel:x_scale=0.1:x_zero_point=3"
    ":weights_scale=0.5,0.25:out_scale=0.2:out_zero_point=7"
)
DEQUANTIZED = """xf = DequantizeLinear(x, xs, xz)  wf = DequantizeLinear<axis = 0>(w, ws, wz)
    bf = DequantizeLinear<axis = 0>(b, ws)  c = Conv(xf, wf, bf) """


def test_the_qoperator_form(read):
    nodes = """c = QLinearConv(x, xs, xz, w, ws, wz, ys, yz, b)
        p = com.microsoft.QLinearGlobalAveragePool(c, ys, yz, xs, xz)
        y = com.microsoft.QLinearAdd(p, xs, xz, c, ys, yz, xs, xz)"""
    conv, pool, add = ids(read(QUANTIZED % nodes))
    assert conv == CONV % ""
    assert pool == "global_avg_pool:qasymm8:x=1x2x4x4:x_scale=0.2:x_zero_point=7:out_scale=0.1:out_zero_point=3"
    assert add.startswith("add:qasymm8:x=1x2x1x1:y=1x2x4x4:x_scale=0.1:x_zero_point=3:y_scale=0.2:y_zero_point=7")


@pytest.mark.parametrize(
    "tail, expected",
    [
        ("y = QuantizeLinear(c, ys, yz)", CONV % ""),
        ("r = Relu(c)  y = QuantizeLinear(r, ys, yz)", CONV % "activation=relu:"),
        ("s = Constant<value = float {0.2}>()  t = Identity(s)  y = QuantizeLinear(c, t, yz)", CONV % ""),
        ("r = Exp(c)  y = QuantizeLinear(c, ys, yz)", "conv:float32:x=1x1x4x4:weights=2x1x1x1:bias=2"),
    ],
)
def test_the_qdq_form(read, tail, expected):
    found = ids(read(QUANTIZED % (DEQUANTIZED + tail)))
    assert found[:2] == ["dequantize:uint8:x=1x1x4x4:scale=0.1:zero_point=3", expected]
    assert found[-1] == "quantize:float32:x=1x2x4x4:scale=0.2:zero_point=7:to=uint8"


def test_a_bias_that_was_left_as_floats_is_quantised(read):
    nodes = DEQUANTIZED.replace("wf, bf)", "wf, ws)") + "y = QuantizeLinear(c, ys, yz)"
    assert ids(read(QUANTIZED % nodes))[1] == CONV % ""


@pytest.mark.parametrize(
    "content, message",
    [
        (None, "there is no such file"),
        (b"", "it has no nodes"),
        (b"op,dtype,x\nrelu,float32,3\n", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (parse(SMALL_NET).SerializeToString()[:300], "damaged"),
        (parse("g (float[1] x) => (float[1] y) { y = Relu(z) }").SerializeToString(), "reads 'z', which nothing"),
    ],
    ids=["missing", "empty", "text", "pointer", "cut", "dangling"],
)
def test_a_bad_file_is_a_usage_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(UsageError, match=f"model .*bad.onnx: .*{message}"):
        read_model(tmp_path / "bad.onnx", {})


def test_changed_bytes_give_cases_or_a_usage_error(tmp_path):
    rng, outcomes = random.Random(0), set()
    texts = (SMALL_NET.replace("batch", "1"), QUANTIZED % (DEQUANTIZED + "y = QuantizeLinear(c, ys, yz)"))
    for text in (*texts, (BRANCHES % "fixed").replace("[n,", "[2,")):
        for _ in range(300):
            content = np.frombuffer(parse(text).SerializeToString(), np.uint8).copy()
            content[rng.randrange(len(content))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
            content.tofile(tmp_path / "changed.onnx")
            try:
                model = read_model(tmp_path / "changed.onnx", {})
            except UsageError:
                outcomes.add("refused")
            else:
                outcomes.add("read")
                assert model.cases or model.uncovered
    assert outcomes == {"read", "refused"}


def test_without_onnx_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(UsageError, match=r"pip install 'acl-validate\[onnx\]'"):
        read_model("model.onnx", {})


def test_the_written_case_file_gives_the_same_cases(cli, tmp_path):
    onnx.save(parse(QUANTIZED % (DEQUANTIZED + "y = QuantizeLinear(c, ys, yz)")), tmp_path / "model.onnx")
    done = cli("list", "cases", "--model", "model.onnx", "--output", "layers.csv")
    assert done.returncode == 0, done.stderr
    assert f"DequantizeLinear: {CONSTANT}" in done.stdout + done.stderr
    written, read = read_cases(tmp_path / "layers.csv"), read_model(tmp_path / "model.onnx").cases
    assert [(case.id, case.label) for case in written] == [(case.id, case.label) for case in read]


def test_several_models_share_the_dimensions(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("n", "m"):
        onnx.save(parse(f"g (float[{name}] x) => (float[{name}] y) {{ y = Relu(x) }}"), f"{name}.onnx")
    both = ("list", "cases", "--model", "n.onnx", "--model", "m.onnx", "--dim", "n=2", "--dim", "m=3")
    assert command(capsys, *both)[1].split() == [f"relu:float32:NCHW:x={size}:data=random" for size in (2, 3)]
    assert "unknown dimension 'k'; choose from n, m" in command(capsys, *both, "--dim", "k=1")[2]


def test_only_a_file_limit_that_was_asked_for_holds_for_a_model(tmp_path, capsys):
    model, path = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }"), tmp_path / "model.onnx"
    model.doc_string = " " * DEFAULT_LIMITS.max_file_bytes
    onnx.save(model, path)
    size, listing = path.stat().st_size, ("list", "cases", "--model", path)
    assert command(capsys, *listing)[0] == command(capsys, *listing, "--max-file-bytes", size)[0] == 0
    code, _, error = command(capsys, *listing, "--max-file-bytes", size - 1)
    assert (code, f"has {size:,} bytes, over the limit" in error) == (2, True)
