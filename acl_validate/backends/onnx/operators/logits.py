"""Cross-entropy."""

from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("cross_entropy", dtypes=NARROW_FLOATS, node="SoftmaxCrossEntropyLoss")
def cross_entropy(graph: Graph, logits: Value, targets: Value, reduction: str, ignore_index: int) -> Value:
    return graph.node("SoftmaxCrossEntropyLoss", logits, targets, reduction=reduction, ignore_index=ignore_index)
