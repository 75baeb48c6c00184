"""Datasets as a user of the Arm Compute Library writes them."""

import copy
import math
import pickle

import numpy as np
import pytest
from sample_backends import results

from acl_validate import Backend, Place, UsageError, case_from_description, cases, datasets
from acl_validate.core.binding import call_by_name
from acl_validate.datasets import (
    ActivationLayerInfo,
    Dataset,
    PadStrideInfo,
    PoolingLayerInfo,
    ROIDataset,
    ROIPoolingLayerInfo,
    Size2D,
    SmallShapes,
    TableDataset,
    TensorShape,
    make,
    table,
    zip_,
)
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures import Input, Signature, make_case
from acl_validate.signatures.kernels.declaration import Declaration

X = TensorShape(11, 9, 3)


def one_row(**columns):
    dataset = TableDataset(*columns)
    dataset.add_config(**columns)
    return dataset


def case(op, **columns):
    (found,) = cases(op, one_row(**columns))
    return found


class Pools(TableDataset):
    def __init__(self):
        super().__init__("x", "kernel", "info")
        self.add_config(TensorShape(11, 9, 3, 1), 3, PadStrideInfo(2, 1, 1, 0))


def test_a_table_with_a_pad_stride_info():
    (found,) = cases("max_pool", Pools() * make("dtype", ["F32"]))
    assert found.id == "max_pool:float32:NCHW:x=1x3x9x11:kernel=3x3:stride=1x2:pads=0x1:data=random"
    assert found.description == "x=11,9,3:kernel=3:info=stride2,1+pad1,1,0,0:dtype=F32"


@pytest.mark.parametrize(
    ("info", "stride", "pads", "rounding"),
    [
        (PadStrideInfo(), (1, 1), ((0, 0), (0, 0)), "floor"),
        (PadStrideInfo(pad_y=2, rounding="ceil"), (1, 1), ((2, 2), (0, 0)), "ceil"),
        (PadStrideInfo(1, 2, 0, 1, "DimensionRoundingType::CEIL"), (2, 1), ((1, 1), (0, 0)), "ceil_keep"),
        (PadStrideInfo(3, 2, 1, 2, 0, 1, "FLOOR"), (2, 3), ((0, 1), (1, 2)), "floor"),
        (PadStrideInfo(pad_right=1), (1, 1), ((0, 0), (0, 1)), "floor"),
    ],
)
def test_both_forms_of_pad_stride_info(info, stride, pads, rounding):
    attrs = case("max_pool", x=X, size=Size2D(3, 4), anything=info).attrs
    assert [attrs[name] for name in ("kernel", "stride", "pads", "rounding")] == [(4, 3), stride, pads, rounding]
    assert copy.deepcopy(info) == pickle.loads(pickle.dumps(info)) == info


def test_a_convolution_under_acl_column_names():
    found = case(
        "conv",
        In=X,
        Weights=TensorShape(3, 2, 3),
        Biases=TensorShape(1),
        Out=TensorShape(4, 8),
        Info=PadStrideInfo(2, 1),
        Dilation=Size2D(2, 1),
        ActivationInfo=ActivationLayerInfo("LU_BOUNDED_RELU", 5, -1),
        DataType="F16",
        DataLayout="DataLayout::NHWC",
    )
    tensors = "conv:float16:NHWC:x=1x3x9x11:weights=1x3x2x3:bias=1"
    assert found.id == f"{tensors}:stride=1x2:dilation=1x2:activation=clamp:activation_args=-1.0,5.0:data=random"


def test_a_tensor_shape_as_an_attribute_is_in_acl_order_too():
    assert case("reshape", In=X, shape=TensorShape(33, 9)).outputs[0].shape == (9, 33)


def test_each_pooling_info_chooses_its_operator():
    infos = [
        PoolingLayerInfo("MAX", 2, "NHWC"),
        PoolingLayerInfo("PoolingType::AVG", Size2D(3, 2), "NCHW", PadStrideInfo(2, 2, 1, 0)),
        PoolingLayerInfo("l2", 2, None, PadStrideInfo(), True),
        PoolingLayerInfo("AVG", "NHWC"),
    ]
    assert [found.id for found in cases(None, make("x", [X]) * make("info", infos))] == [
        "max_pool:float32:NHWC:x=1x3x9x11:kernel=2x2:stride=1x1:data=random",
        "avg_pool:float32:NCHW:x=1x3x9x11:kernel=2x3:stride=2x2:pads=0x1:divisor=padded:data=random",
        "rms_pool:float32:NCHW:x=1x3x9x11:kernel=2x2:stride=1x1:data=random",
        "global_avg_pool:float32:NHWC:x=1x3x9x11:data=random",
    ]


# The formulas of ACL's ActivationLayerInfo.h.
FORMULAS = {
    "LOGISTIC": lambda x, a, b: 1 / (1 + np.exp(-x)),
    "TANH": lambda x, a, b: a * np.tanh(b * x),
    "RELU": lambda x, a, b: np.maximum(0, x),
    "BOUNDED_RELU": lambda x, a, b: np.minimum(a, np.maximum(0, x)),
    "LU_BOUNDED_RELU": lambda x, a, b: np.minimum(a, np.maximum(b, x)),
    "LEAKY_RELU": lambda x, a, b: np.where(x < 0, a * x, x),
    "SOFT_RELU": lambda x, a, b: np.log(1 + np.exp(x)),
    "ELU": lambda x, a, b: np.where(x < 0, a * (np.exp(x) - 1), x),
    "ABS": lambda x, a, b: np.abs(x),
    "SQUARE": lambda x, a, b: x * x,
    "SQRT": lambda x, a, b: np.sqrt(x),
    "LINEAR": lambda x, a, b: a * x + b,
    "IDENTITY": lambda x, a, b: x,
    "HARD_SWISH": lambda x, a, b: x * np.clip(x + 3, 0, 6) / 6,
    "SWISH": lambda x, a, b: x / (1 + np.exp(-a * x)),
    "GELU": lambda x, a, b: x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)),
}


@pytest.mark.parametrize("name", FORMULAS)
@np.errstate(invalid="ignore")
def test_activations_mean_what_acl_says_alone_and_fused(name):
    x = np.linspace(-8, 8, 33)
    for a, b in ((1.5, -0.5), (6, 0), (1, 1)):
        info = ActivationLayerInfo(name, a, b)
        alone, fused = case(None, x=(33,), info=info), case("add", x=(33,), y=(33,), info=info)
        for found, inputs in ((alone, {"x": x}), (fused, {"x": x, "y": 0 * x})):
            fixture = find_fixture(found.op)
            result = call_by_name(fixture.reference, fixture.arguments(found, inputs))
            np.testing.assert_allclose(result, FORMULAS[name](x, a, b), atol=1e-12)


def test_columns_may_agree_and_may_override_a_roi_info():
    assert case("max_pool", x=X, kernel=2, info=PadStrideInfo(2, 2), stride=2).attrs["stride"] == (2, 2)
    found = case("roi_align", spatial_scale=0.5, In=X, Info=ROIPoolingLayerInfo(2, 2, 1), ROIS=TensorShape(5))
    assert (found.attrs["spatial_scale"], found.shapes["rois"]) == (0.5, (1, 5))


def test_an_expected_column_marks_what_a_kernel_must_refuse():
    rows = table("kernel info Expected", (3, PadStrideInfo(), True), (3, PadStrideInfo(0, 1), False))
    rows += table("kernel info Expected", (12, PadStrideInfo(), "false"))
    valid, *invalid = cases("max_pool", make("x", [X]) * rows)
    assert [found.invalid for found in (valid, *invalid)] == [False, True, True]
    careless = Backend("careless")
    careless.kernel("max_pool", dtypes=["F32"])(lambda x, kernel, stride: x)
    with open_target(careless, in_process=True) as target:
        assert [Runner(target).run(found, 0).message for found in invalid] == ["answered an invalid case"] * 2


@pytest.mark.parametrize("name", [name for name in dir(datasets) if name.endswith("Shapes")])
def test_shapes_have_the_column_x_and_the_rank_in_their_name(name):
    ranks = {len(found.shapes["x"]) for found in cases("relu", getattr(datasets, name)())}
    assert ranks == ({int(name[-8])} if name.endswith("DShapes") else {3, 4})


def test_small_shapes_suit_windows_and_pairs():
    assert len(cases("max_pool", SmallShapes() * make("info", [PoolingLayerInfo("MAX", 7)]))) == len(SmallShapes())
    assert len(cases("add", zip_(SmallShapes(), SmallShapes("y")))) == len(SmallShapes())


ACL_TYPES = {"F16": "float16", "F32": "float32", "F64": "float64", "BFLOAT16": "bfloat16", "DataType::S8": "int8"}
ACL_TYPES |= {"S16": "int16", "S32": "int32", "S64": "int64", "U8": "uint8", "U16": "uint16", "u32": "uint32"}


@pytest.mark.parametrize(("theirs", "ours"), ACL_TYPES.items())
def test_acl_type_names_are_read_wherever_a_dtype_is(theirs, ours):
    assert (
        make_case("cast", {"dtype": theirs, "x": 3, "to": theirs}).id == f"cast:{ours}:NCHW:x=3:to={ours}:data=random"
    )
    assert Place(dtype=theirs).dtype == Input("x", dtype=theirs).dtype == ours
    assert Signature("f", ["x"], dtypes=[theirs]).dtypes == (ours,)
    assert case_from_description({"type": "elementwise_add", "inputs": {"X": 1, "Y": 1}}, dtype=theirs).dtype == ours
    entry = {"op": "cast", "takes": ["x", "to"], "dtypes": [theirs], "only": {"to": [theirs]}}
    kernel = Declaration.from_json(entry)
    assert (kernel.dtypes, kernel.only) == ((ours,), {"to": [ours]})


def test_acl_type_names_in_flags_case_files_and_known_failures(cli, tmp_path):
    (tmp_path / "cases.csv").write_text("op,dtype,x,to\ncast,F16,4,S32\ncast,F32,4,S32\n")
    (tmp_path / "known.toml").write_text(
        'format=1\n[[known]]\nop="cast"\ndtype="F16"\nattrs={to="S32"}\nstatus="fail"\nreason="0"\n'
    )
    (tmp_path / "b.py").write_text(
        "from acl_validate import Backend\nbackend = Backend('b')\n"
        "backend.kernel('cast', dtypes=['F16', 'F32'], only={'to': ['S32']})(lambda x: (0 * x).astype('int32'))"
    )
    done = cli(
        "run", "--backend", "b.py", "--cases", "cases.csv", "--known", "known.toml", "--dtype", "F16", "--out", "o"
    )
    assert [row["status"] for row in results(tmp_path / "o")] == ["known"], done.stdout + done.stderr


def subclass(base, initialise):
    return type("Mine", (base,), {"__init__": initialise})()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: type("Mine", (Dataset,), {})(), "Mine has no rows.*subclass TableDataset"),
        (lambda: subclass(Dataset, lambda self: Dataset.__init__(self, "x", "a", "b", "c")), "subclass TableDataset"),
        (lambda: subclass(Dataset, lambda self: self.add_config(1)), "Mine has no add_config"),
        (lambda: subclass(TableDataset, lambda self: self.add_config(1)), r"must call super\(\).__init__"),
        (lambda: cases("relu", subclass(Dataset, lambda self: None)), r"must call super\(\).__init__"),
        (lambda: type("Mine", (TableDataset,), {})(), "Mine must name its columns"),
        (lambda: TableDataset("x", "x"), "'x' twice"),
        (lambda: Pools().add_config(X, 3), r"Pools.add_config takes 3 values \(x, kernel, info\), but row 2 has 2"),
        (lambda: Pools().add_config(X, 3, 4, 5), "row 2 has 4"),
        (lambda: Pools().add_config(X, 3, inf=1), "did you mean 'info'"),
        (lambda: Pools().add_config(X, 3, x=X), "'x' twice"),
        (lambda: ROIDataset().add_config(X), "takes 3 values"),
        (lambda: table("x y", (1, 2), (3,)), "row 2"),
        (lambda: cases("max_pool", Pools), r"write Pools\(\)"),
        (lambda: Pools * make("dtype", ["F32"]), r"write Pools\(\)"),
        (lambda: cases("max_pool", Pools() * make("stride", [3])), "'info' and 'stride' both set stride"),
        (lambda: cases("max_pool", Pools() * make("size", [Size2D(2, 2)])), "'kernel' and 'size' both set kernel"),
        (lambda: case("relu", x=X, info=PadStrideInfo()), "sets stride, which relu does not have"),
        (lambda: case("conv", x=X, weights=X, info=PadStrideInfo(rounding="CEIL")), "sets rounding"),
        (lambda: case("max_pool", x=X, info=PoolingLayerInfo("AVG", 2)), "describes avg_pool, not max_pool"),
        (lambda: case("relu", x=X, info=ActivationLayerInfo("ELU")), "describes elu, not relu"),
        (lambda: case(None, x=X), "needs an `op` column"),
        (lambda: case("relu", x=X, Out=TensorShape(11, 9)), "the output is 3x9x11, but the row says 9x11"),
        (lambda: case("relu", x=X, Expected="maybe"), "Expected: 'maybe' is neither"),
        (lambda: case("max_pool", x=X, kernel=12, info=PadStrideInfo(), Expected=True), "does not fit.*in the row"),
        (lambda: PadStrideInfo(1, 1, 0, 0, 1), "rounding"),
        (lambda: PadStrideInfo(stride=2), "unexpected keyword argument 'stride'"),
        (lambda: PadStrideInfo(1.5), "stride_x must be a whole number"),
        (lambda: Size2D(1, 2, 3), r"Size2D\(width, height\): too many"),
        (lambda: PoolingLayerInfo("MAXI", 2), "did you mean 'MAX'"),
        (lambda: PoolingLayerInfo("MAX", 2, PadStrideInfo()), "fourth place"),
        (lambda: ActivationLayerInfo("LEAKYRELU"), "did you mean 'LEAKY_RELU'"),
    ],
)
def test_mistakes_are_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


@pytest.mark.parametrize(
    "values", [np.ones(3, "f"), np.ones((1, 1), int), np.ones(2, bool), np.zeros(0), np.float32(2)]
)
def test_an_array_of_values_is_not_read_as_a_shape(values):
    for build in (
        lambda: cases("relu", make("x", [values])),
        lambda: case("relu", x=values),
        lambda: make_case("relu", {"x": values}),
        lambda: ROIDataset().add_config(values, ROIPoolingLayerInfo(1, 1, 1), (1, 5)),
    ):
        with pytest.raises(UsageError, match="values was given where a shape belongs"):
            build()


def test_an_integer_vector_is_a_shape_and_a_float_vector_an_attribute():
    found = case("dequantize", x=np.array([2, 3]), axis=0, scale=np.array([0.5, 0.25]), zero_point=0)
    assert (found.shapes["x"], found.attrs["scale"]) == ((2, 3), (0.5, 0.25))
