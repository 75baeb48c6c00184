"""ONNX Runtime with a fault planted at a named node of any model that holds it."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from acl_validate import onnx_backend
from acl_validate.backends.onnxruntime.adapter import make


def planted(name, *, gain=1.0, offset=0.0, hidden=False, reader=None):
    """The node's result becomes result * gain + offset. `offset` may be an array.

    A `hidden` fault vanishes when that result is an output. With `reader`, it also needs that node to be there.
    """
    runtime = make([])

    def load(data):
        model = onnx.load_model_from_string(data)
        names = [node.name for node in model.graph.node]
        if name not in names or (reader is not None and reader not in names):
            return runtime.load(data)
        position = names.index(name)
        result = model.graph.node[position].output[0]
        if hidden and any(output.name == result for output in model.graph.output):
            return runtime.load(data)
        model.graph.node[position].output[0] = "planted.right"
        model.graph.node.insert(position + 1, helper.make_node("Mul", ["planted.right", "planted.gain"], ["planted"]))
        model.graph.node.insert(position + 2, helper.make_node("Add", ["planted", "planted.offset"], [result]))
        for constant, value in (("planted.gain", gain), ("planted.offset", offset)):
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(value, np.float32), constant))
        return runtime.load(model.SerializeToString())

    backend = onnx_backend("planted", load)
    backend._kernels = runtime._kernels  # for their declarations
    return backend
