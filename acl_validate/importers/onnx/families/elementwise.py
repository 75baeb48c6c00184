"""Functions of two or three broadcast operands: arithmetic, logic and comparisons."""

from dataclasses import replace

from acl_validate.importers.layers.layer import Layer
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.nodes import Node, maps

_ARITHMETIC = {"Add": "add", "Sum": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "Max": "maximum", "Min": "minimum"}
_BINARY = {
    **_ARITHMETIC,
    **{name: f"logical_{name.lower()}" for name in ("And", "Or", "Xor")},
    **{f"Bitwise{name}": f"bitwise_{name.lower()}" for name in ("And", "Or", "Xor")},
    **{name: name.lower() for name in ("Equal", "Less", "Greater", "Pow")},
    **{f"{name}OrEqual": f"{name.lower()}_equal" for name in ("Less", "Greater")},
}


@maps(*_BINARY)
def _binary(node: Node) -> Layer | list[Value]:
    if len(node.inputs) != 2 and node.op_type in ("Sum", "Max", "Min"):
        return [_folded(node, _BINARY[node.op_type])]
    x, y, axis = node[0], node[1], node.get("axis")
    if node.get("broadcast") and axis is not None:  # before opset 7
        y = y.reshaped(*y.shape, *(1,) * (x.rank - y.rank - axis % x.rank))
    if node.op_type == "Pow" and y.constant and y.rank == 0 and y.dtype.startswith("int"):
        y = replace(y, dtype=x.dtype, data=None if y.data is None else y.data.astype(x.dtype))
    return Layer(_BINARY[node.op_type], {"x": x, "y": y})


def _folded(node: Node, op: str) -> Value:
    """Any number of operands, two at a time."""
    result = node[0]
    for position in range(1, len(node.inputs)):
        (result,) = node.call(Layer(op, {"x": result, "y": node[position]}))
    return result


@maps("Mean")
def _mean(node: Node) -> list[Value]:
    total = _folded(node, "add")
    return node.call(Layer("div", {"x": total, "y": total.number(len(node.inputs))}))


@maps("PRelu")
def _prelu(node: Node) -> Layer:
    x, slope = node[0], node[1]
    if node.opset < 7 and slope.shape == x.shape[1:2]:  # one for each channel
        slope = slope.reshaped(*slope.shape, *(1,) * (x.rank - 2))
    return Layer("prelu", {"x": x, "slope": slope})


@maps("Where")
def _where(node: Node) -> Layer:
    return Layer("select", {"condition": node[0], "x": node[1], "y": node[2]})


@maps("Mod")
def _mod(node: Node) -> Layer:
    return Layer("mod", {"x": node[0], "y": node[1]}, {"sign": "dividend" if node.get("fmod") else "divisor"})


@maps("SwiGLU")
def _swiglu(node: Node) -> Layer:
    return Layer("swiglu", {"gate": node[0], "up": node[1]}, {"alpha": node.get("alpha")})


@maps("GeGLU")
def _geglu(node: Node) -> Layer:
    return Layer("geglu", {"gate": node[0], "up": node[1]}, {"approximate": node.get("approximate")})
