"""Softmax and normalisation."""

import math

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import derived
from acl_validate.importers.onnx.nodes import Node, maps


@maps("Softmax", "LogSoftmax", "Hardmax")
def _softmax(node: Node) -> Layer:
    x, axis = node[0], node.get("axis")
    if node.opset < 13 and axis % x.rank != x.rank - 1:  # it then covers every axis from `axis` on
        x, axis = x.reshaped(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])), -1
    op = "log_softmax" if node.op_type == "LogSoftmax" else node.op_type.lower()
    return Layer(op, {"x": x}, {"axis": -1 if axis == x.rank - 1 else axis}, then=lambda y: y.reshaped(*node[0].shape))


@maps("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")
def _layer_norm(node: Node) -> Layer:
    op = "layer_norm" if node.op_type == "LayerNormalization" else "rms_norm"
    inputs = {"x": node[0], "scale": node[1], "bias": node.optional(2)}
    return Layer(op, inputs, {"axis": node.get("axis"), "epsilon": node.get("epsilon")})


@maps("BatchNormalization")
def _batch_norm(node: Node) -> Layer:
    need(not node.get("training_mode") and not any(node.outputs[1:]), "it is in training mode")
    inputs = {name: node[position] for position, name in enumerate(("x", "scale", "bias", "mean", "variance"))}
    return Layer("batch_norm", inputs, {"epsilon": node.get("epsilon")})


@maps("InstanceNormalization")
def _instance_norm(node: Node) -> Layer:
    return Layer("instance_norm", {"x": node[0], "scale": node[1], "bias": node[2]}, {"epsilon": node.get("epsilon")})


@maps("GroupNormalization")
def _group_norm(node: Node) -> Layer:
    x = node[0]
    # Before opset 21 they have one value for each group.
    scale, bias = (derived(x.shape[1:2], lambda v: v.repeat(x.shape[1] // v.size), node[at]) for at in (1, 2))
    attrs = {"groups": node.get("num_groups"), "epsilon": node.get("epsilon")}
    return Layer("group_norm", {"x": x, "scale": scale, "bias": bias}, attrs)


@maps("LRN")
def _local_response_norm(node: Node) -> Layer:
    attrs = {name: node.get(name) for name in ("size", "alpha", "beta", "bias")}
    return Layer("local_response_norm", {"x": node[0]}, attrs)


@maps("LpNormalization")
def _l2_normalize(node: Node) -> Layer:
    need(node.get("p") == 2, "p is not 2")
    return Layer("l2_normalize", {"x": node[0]}, {"axis": node.get("axis"), "epsilon": 0})


@maps("MeanVarianceNormalization")
def _mean_stddev_norm(node: Node) -> Layer:
    axes = node.get("axes") or tuple(range(node[0].rank))
    attrs = {"axes": axes, "epsilon": node.get("epsilon", 1e-9), "epsilon_mode": "outside"}
    return Layer("mean_stddev_norm", {"x": node[0]}, attrs)
