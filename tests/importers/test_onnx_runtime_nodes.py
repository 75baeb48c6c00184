"""The rules for ONNX Runtime's own nodes, against what ONNX Runtime gives for them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from acl_validate.importers.onnx.model import steps_on_feed

pytestmark = pytest.mark.runtime("onnxruntime")

random = np.random.default_rng(0)


def normal(*shape):
    return random.normal(size=shape).astype(np.float32)


def codes(dtype, *shape, reach=60):
    """Small enough for no processor's pairs of products to saturate."""
    return random.integers(-reach * (dtype == np.int8), reach, shape).astype(dtype)


def packed(*shape):
    return random.integers(0, 256, shape, np.uint8)


def scales(*shape):
    return random.uniform(0.01, 0.03, shape).astype(np.float32)


TOKENS, MASK = normal(2, 3, 32), np.int32([[1, 1, 1], [1, 1, 0]])
ANGLES = normal(9, 8)
TABLES = np.cos(ANGLES), np.sin(ANGLES)
HEADS = {"num_heads": 2}
GROUPS = {"num_heads": 2, "kv_num_heads": 1}

# The node's type, its inputs, how many outputs it has, and its attributes.
NODES = [
    ("BiasGelu", [TOKENS, normal(32)], 1, {}),
    ("FastGelu", [TOKENS, normal(32)], 1, {}),
    ("FastGelu", [TOKENS], 1, {}),
    ("QuickGelu", [TOKENS], 1, {}),
    ("FusedMatMul", [normal(2, 4, 3), normal(5, 4)], 1, {"alpha": 0.3, "transA": 1, "transB": 1}),
    ("FusedMatMul", [normal(3, 2, 4), normal(4, 2, 5)], 1, {"transBatchA": 1, "transBatchB": 1}),
    ("FusedGemm", [normal(3, 4), normal(4, 5), normal(5)], 1, {"activation": "LeakyRelu", "activation_alpha": 0.2}),
    (
        "FusedConv",
        [normal(1, 2, 4, 4), normal(3, 2, 3, 3), normal(3), normal(1, 3, 2, 2)],
        1,
        {"activation": "Clip", "activation_params": [-1.0, 2.0]},
    ),
    ("SkipLayerNormalization", [TOKENS, normal(3, 32), normal(32), normal(32), normal(32)], 4, {"epsilon": 0.1}),
    ("SkipSimplifiedLayerNormalization", [TOKENS, normal(2, 3, 32), normal(32), normal(32)], 4, {"epsilon": 0.1}),
    (
        "EmbedLayerNormalization",
        [MASK * 4, 1 - MASK, normal(5, 8), normal(4, 8), normal(2, 8), normal(8), normal(8), MASK],
        3,
        {"epsilon": 0.1},
    ),
    ("Attention", [TOKENS, normal(32, 24) / 4, normal(24), np.int32([3, 2])], 1, HEADS),
    ("Attention", [TOKENS, normal(32, 20) / 4, normal(20), MASK], 1, HEADS | {"qkv_hidden_sizes": [8, 8, 4]}),
    (
        "Attention",
        [TOKENS, normal(32, 24) / 4, normal(24), None, normal(2, 2, 2, 5, 4)],
        2,
        HEADS | {"unidirectional": 1},
    ),
    (
        "QAttention",
        [
            codes(np.uint8, 2, 3, 8),
            codes(np.int8, 8, 24),
            normal(24),
            scales(),
            scales(),
            MASK,
            np.uint8(30),
            np.int8(0),
        ],
        1,
        HEADS,
    ),
    (
        "MultiHeadAttention",
        [TOKENS, normal(2, 3, 32), normal(2, 3, 16), normal(80), MASK, normal(1, 2, 3, 3)],
        1,
        HEADS | {"scale": 0.1},
    ),
    ("RotaryEmbedding", [TOKENS, np.int64([4]), *TABLES], 1, {}),
    (
        "RotaryEmbedding",
        [TOKENS.reshape(2, 2, 3, 16), np.int64([[0, 5, 2], [8, 1, 1]]), *TABLES],
        1,
        {"interleaved": 1},
    ),
    (
        "GroupQueryAttention",
        [TOKENS, normal(2, 3, 16), normal(2, 3, 16), None, None, np.int32([2, 2]), np.int32(3), *TABLES],
        3,
        GROUPS | {"do_rotary": 1},
    ),
    (
        "GroupQueryAttention",
        [
            normal(2, 1, 64),
            None,
            None,
            normal(2, 1, 5, 16),
            normal(2, 1, 5, 16),
            np.int32([5, 5]),
            np.int32(6),
            *TABLES,
        ],
        3,
        GROUPS | {"do_rotary": 1, "local_window_size": 3, "softcap": 2.0},
    ),
    (
        "DynamicQuantizeMatMul",
        [TOKENS, codes(np.uint8, 32, 6), scales(6), np.uint8([3, 9, 3, 1, 9, 3]), normal(6)],
        1,
        {},
    ),
    ("MatMulIntegerToFloat", [codes(np.uint8, 3, 8), codes(np.int8, 8, 6), scales(), scales(6), np.uint8(9)], 1, {}),
    ("MatMulNBits", [TOKENS, packed(5, 2, 8), scales(10)], 1, {"N": 5, "K": 32, "bits": 4, "block_size": 16}),
    (
        "MatMulNBits",
        [normal(3, 40), packed(5, 3, 8), scales(5, 3), packed(5, 2), None, normal(5)],
        1,
        {"N": 5, "K": 40, "bits": 4, "block_size": 16},
    ),
    ("GatherBlockQuantized", [packed(5, 16), np.int64([[4, -2]]), scales(5, 2), packed(5, 1)], 1, {"block_size": 16}),
]


def model_of(node_type, inputs, outputs, attributes):
    """The first input is fed, and the others are initializers."""
    names = ["" if array is None else f"x{position}" for position, array in enumerate(inputs)]
    results = ["y0", "", "", "y3"] if node_type.startswith("Skip") else [f"y{at}" for at in range(outputs)]
    kind = helper.np_dtype_to_tensor_dtype(inputs[0].dtype)
    graph = helper.make_graph(
        [helper.make_node(node_type, names, results, domain="com.microsoft", **attributes)],
        "one node",
        [helper.make_tensor_value_info("x0", kind, inputs[0].shape)],
        [helper.make_empty_tensor_value_info(name) for name in results if name],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in zip(names[1:], inputs[1:]) if name],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def ours_and_theirs(model, x):
    from acl_validate.backends.onnxruntime.adapter import onnxruntime

    (step,) = steps_on_feed(model, Path(), {"x0": x})
    theirs = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x0": x})
    ours = [value.data for name, value in zip(step.source.output, step.outputs) if name]
    return step, zip(ours, theirs, strict=True)


@pytest.mark.parametrize("node", NODES, ids=[node[0] for node in NODES])
def test_the_layers_give_the_runtime_s_result(node):
    step, pairs = ours_and_theirs(model_of(*node), node[1][0])
    assert step.reason is None
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize("element", [onnx.TensorProto.INT4, onnx.TensorProto.UINT4])
def test_a_table_of_four_bit_elements_is_gathered(element):
    dtype = helper.tensor_dtype_to_np_dtype(element)
    table = random.integers(0, 16, (5, 32)).astype(dtype)
    model = model_of("GatherBlockQuantized", [np.int64([4, 0]), table, scales(5, 2)], 1, {"block_size": 16})
    model.graph.node[0].input[:2] = "x1", "x0"
    _, ((ours, theirs),) = ours_and_theirs(model, np.int64([4, 0]))
    np.testing.assert_allclose(ours, theirs, 1e-6, strict=True)


def test_a_quantised_lstm_is_not_judged_but_gives_values_to_go_on_with():
    weights = [codes(np.int8, 2, 32, 16, reach=10), codes(np.int8, 2, 4, 16, reach=10), normal(2, 32), *[None] * 4]
    encodings = [scales(2), np.int8([0, 0]), scales(2, 16), np.zeros((2, 16), np.int8)]
    model = model_of(
        "DynamicQuantizeLSTM", [TOKENS, *weights, *encodings], 3, {"direction": "bidirectional", "hidden_size": 4}
    )
    step, pairs = ours_and_theirs(model, TOKENS)
    assert step.stand_in
    assert not step.calls
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, atol=0.02, strict=True)
