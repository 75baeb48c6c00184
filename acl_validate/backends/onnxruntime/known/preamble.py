from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, parser


def run(op_type: str, *inputs: Any, **attributes: Any) -> Any:
    """The output of one node, with the runtime's default settings. An input of None is left out."""
    names = ["" if value is None else f"x{position}" for position, value in enumerate(inputs)]
    feeds = {name: np.asarray(value) for name, value in zip(names, inputs) if name}
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in feeds.items()
    ]
    node = helper.make_node(op_type, names, ["y"], **attributes)
    graph = helper.make_graph([node], "finding", declared, [helper.make_empty_tensor_value_info("y")])
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


def run_graph(text: str, optimised: bool = True, **feeds: Any) -> Any:
    """The output of a graph in ONNX's own notation, with the default optimisations or with none."""
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> finding {text}')
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)[0]
