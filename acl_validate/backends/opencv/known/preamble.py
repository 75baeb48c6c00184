from typing import Any

import cv2
import numpy as np
from onnx import helper, numpy_helper, parser, shape_inference


def execute(model: Any, feeds: dict[str, Any]) -> Any:
    """With the runtime's default settings."""
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    for name, array in feeds.items():
        net.setInput(cv2.Mat(array, wrap_channels=False), name)
    return net.forward([output.name for output in model.graph.output])


def run(op_type: str, *inputs: Any, fed: int = 1, output: int = 0, **attributes: Any) -> Any:
    """One output of one node. The inputs after the first `fed` are initializers, and one of None is left out."""
    names = ["" if value is None else f"x{position}" for position, value in enumerate(inputs)]
    arrays = {name: np.asarray(value) for name, value in zip(names, inputs) if name}
    feeds = dict(list(arrays.items())[:fed])
    node = helper.make_node(op_type, names, [f"y{position}" for position in range(output + 1)], **attributes)
    graph = helper.make_graph(
        [node],
        "finding",
        [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for n, a in feeds.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output],
        [numpy_helper.from_array(array, name) for name, array in arrays.items() if name not in feeds],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return execute(shape_inference.infer_shapes(model), feeds)[output]


def run_graph(text: str, **feeds: Any) -> Any:
    """The outputs of a graph in ONNX's text form."""
    return execute(parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> finding {text}'), feeds)
