"""Layers of .tflite files, against what LiteRT's interpreter gives for the same files."""

import random

import numpy as np
import pytest

from acl_validate import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS
from acl_validate.importers.layers.coverage import CONSTANT
from acl_validate.importers.models import read_at_sizes, read_on_feeds, reader_of

pytestmark = pytest.mark.runtime("litert")

generator = np.random.default_rng(0)


class Writer:
    """Builds a model with the `litert` backend's own writer, which shares no code with the reader."""

    def __init__(self):
        from acl_validate.backends.litert import nodes

        self.nodes = nodes

    def tensor(self, *shape, dtype=np.float32, scale=None, zero_point=0, axis=0, constant=False):
        values = generator.normal(size=shape) if dtype == np.float32 else generator.integers(-100, 100, shape)
        kind = self.nodes.Type(np.dtype(dtype), scale, zero_point, axis)
        return self.nodes.Tensor(kind, shape, values.astype(dtype), constant)

    def weights(self, *shape, **options):
        return self.tensor(*shape, constant=True, **options)

    def node(self, operator, inputs, table=None, *, result=None, count=None, **fields):
        inputs = [self.nodes.constant(item) if isinstance(item, list | int) else item for item in inputs]
        kind = self.nodes.Type(np.dtype(result[0]), *result[1:]) if result else inputs[0].type
        settings = table and self.nodes.options(table, **fields)
        return self.nodes.node(operator, inputs, [kind] * count if count else kind, settings)

    def save(self, outputs, folder):
        """The files of the model and its feed, and the interpreter's outputs."""
        from ai_edge_litert import schema_py_generated as schema
        from flatbuffers import Builder

        from acl_validate.backends.litert.adapter import interpret
        from acl_validate.backends.litert.model import model_of

        model = model_of(outputs)
        named, builder = schema.ModelT.InitFromPackedBuf(model.data, 0), Builder()
        for index, tensor in enumerate(named.subgraphs[0].tensors):
            tensor.name = str(index)
        builder.Finish(named.Pack(builder), file_identifier=b"TFL3")
        (folder / "model.tflite").write_bytes(builder.Output())
        np.savez(folder / "feed.npz", **model.feeds)
        results = interpret(model.data, model.feeds, model.outputs, xnnpack=False)
        return folder / "model.tflite", folder / "feed.npz", dict(zip(map(str, model.outputs), results))


STRIDES, RELU6, VALID = {"strideH": 2, "strideW": 1}, {"fusedActivationFunction": 3}, {"padding": 1}


def images(w):
    x = w.node("CONV_2D", [w.tensor(1, 7, 6, 3), w.weights(4, 3, 2, 3), w.weights(4)], "Conv2D", **STRIDES, **RELU6)
    options = {"strideH": 1, "strideW": 1, "dilationWFactor": 2, "depthMultiplier": 2}
    x = w.node("DEPTHWISE_CONV_2D", [x, w.weights(1, 3, 3, 8), w.weights(8)], "DepthwiseConv2D", **options)
    x = w.node("PRELU", [x, w.weights(1, 1, 8)])
    x = w.node("AVERAGE_POOL_2D", [x], "Pool2D", filterHeight=3, filterWidth=2, **STRIDES, **RELU6)
    x = w.node(
        "TRANSPOSE_CONV",
        [[1, 5, 8, 4], w.weights(4, 3, 3, 8), x],
        "TransposeConv",
        result=[np.float32],
        **STRIDES,
        **VALID,
    )
    x = w.node("DEPTH_TO_SPACE", [x], "DepthToSpace", blockSize=2)
    x = w.node("RESIZE_BILINEAR", [x, [5, 7]], "ResizeBilinear", halfPixelCenters=True)
    x = w.node("RESIZE_NEAREST_NEIGHBOR", [x, [4, 9]], "ResizeNearestNeighbor", alignCorners=True)
    x = w.node("MIRROR_PAD", [x, [[0, 0], [1, 0], [0, 2], [0, 0]]], "MirrorPad", mode=1)
    x = w.node("FULLY_CONNECTED", [x, w.weights(3, 55), None], "FullyConnected")
    return [x, w.node("SOFTMAX", [x], "Softmax", beta=0.1)]


def tokens(w):
    ids = w.nodes.Tensor(w.nodes.plain(np.int32), (2, 3), np.int32([[4, 0, 2], [1, 1, 3]]))
    x = w.node("GATHER", [w.weights(5, 4), ids], "Gather")
    x = w.node("SUB", [x, w.node("MEAN", [x, [-1]], "Reducer", keepDims=True)], "Sub")
    scores = w.node("BATCH_MATMUL", [w.node("GELU", [x], "Gelu", approximate=True), x], "BatchMatMul", adjY=True)
    masks = {"ellipsisMask": 1, "newAxisMask": 2, "beginMask": 4, "endMask": 4, "shrinkAxisMask": 8}
    column = w.node("STRIDED_SLICE", [scores, [0, 0, 0, -2], [0, 0, 0, -1], [1, 1, -1, 1]], "StridedSlice", **masks)
    parts = w.node("SPLIT_V", [x, [1, -1], 2], "SplitV", numSplits=2, count=2)
    joined = w.node("CONCATENATION", parts[::-1], "Concatenation", axis=-1)
    shape = w.node("SHAPE", [w.node("TRANSPOSE", [joined, [2, 0, 1]])], "Shape", outType=2, result=[np.int32])
    return [column, w.node("CUMSUM", [w.node("RESHAPE", [joined, shape]), 0], "Cumsum", reverse=True)]


def quantized(w):
    x = w.node("QUANTIZE", [w.tensor(1, 5, 5, 2)], result=[np.int8, 0.03125, -3])
    scales = (0.002, 0.004)
    weights = w.weights(1, 3, 3, 2, dtype=np.int8, scale=scales, axis=3)
    bias = w.weights(2, dtype=np.int32, scale=tuple(0.03125 * scale for scale in scales))
    options = {"result": [np.int8, 0.02, -100], "depthMultiplier": 1, **STRIDES, **RELU6}
    x = w.node("DEPTHWISE_CONV_2D", [x, weights, bias], "DepthwiseConv2D", **options)
    rows = w.node("RESHAPE", [w.node("PAD", [x, [[0, 0], [1, 0], [0, 0], [0, 0]]]), [4, 10]])
    weights = w.weights(3, 10, dtype=np.int8, scale=0.002)
    return [x, w.node("FULLY_CONNECTED", [rows, weights, None], "FullyConnected", result=[np.int8, 0.02, 5])]


@pytest.mark.parametrize("make", [images, tokens, quantized])
def test_every_node_has_layers_that_give_the_interpreter_s_result(make, tmp_path):
    writer = Writer()
    model, feed, theirs = writer.save(make(writer), tmp_path)
    steps = {step.name: step for step in next(reader_of(model).walks_on_feeds(model, [feed], DEFAULT_LIMITS))}
    assert {step.reason for step in steps.values()} <= {None, CONSTANT}
    for name, wanted in theirs.items():
        allowed = 1 if wanted.dtype == np.int8 else 1e-4
        np.testing.assert_allclose(steps[name].outputs[0].data, wanted, 1e-4, allowed, strict=True)
    assert len(read_at_sizes(model, {}).node_cases) == sum(bool(step.calls) for step in steps.values())


def test_litert_is_judged_on_a_quantised_model(cli, tmp_path):
    writer = Writer()
    model, feed, _ = writer.save(quantized(writer), tmp_path)
    done = cli("run", "--backend", "litert", "--model", model, "--inputs", feed, "--strict")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("model.tflite: 5 of 5 nodes judged (100%)")


def test_sparse_blocks_are_read_as_a_dense_tensor():
    from ai_edge_litert import schema_py_generated as schema

    from acl_validate.importers.tflite.tensors import constant

    rows, inside = (schema.DimensionMetadataT(denseSize=2) for _ in range(2))
    blocks = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR)
    blocks.arraySegments, blocks.arrayIndices = schema.Int32VectorT([0, 1, 3]), schema.Int32VectorT([1, 0, 2])
    tensor = schema.TensorT([2, 6], sparsity=schema.SparsityParametersT([0, 1, 2], [1], [rows, blocks, inside]))
    buffer = schema.BufferT(np.arange(1, 7, dtype=np.float32).view(np.uint8))
    assert constant(tensor, [buffer], b"", DEFAULT_LIMITS).data.tolist() == [[0, 0, 1, 2, 0, 0], [3, 4, 0, 0, 5, 6]]


def test_a_wrong_feed_names_what_the_model_takes(tmp_path):
    writer = Writer()
    model, feed, _ = writer.save(quantized(writer), tmp_path)
    np.savez(feed, np.zeros((1, 2, 5, 5), np.float32))
    with pytest.raises(UsageError, match=r"0 has shape \[1, 2, 5, 5\], not \[1, 5, 5, 2\]"):
        read_on_feeds(model, [feed], tmp_path)


def test_a_damaged_file_is_read_or_refused_but_never_raises_anything_else(tmp_path):
    writer = Writer()
    model, feed, _ = writer.save(quantized(writer), tmp_path)
    whole, chance, refused = model.read_bytes(), random.Random(0), 0
    for _ in range(150):
        damaged = bytearray(whole[: chance.choice([len(whole), len(whole), chance.randrange(9, len(whole))])])
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        model.write_bytes(damaged)
        try:
            read_on_feeds(model, [feed], tmp_path / "tensors")
        except UsageError:
            refused += 1
    assert 20 < refused < 130
