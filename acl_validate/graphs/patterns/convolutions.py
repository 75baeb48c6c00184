"""What is folded into a convolution or a pooling: batch norm, a bias, a scale, a residual, an activation, padding."""

from collections.abc import Iterator
from dataclasses import replace

from acl_validate.graphs.patterns.pattern import Pattern, Shapes

ACTIVATIONS = {
    "relu": "relu(y)",
    "clip": "clamp(y, low=-1, high=2.5)",
    "relu6": "relu6(y)",
    "leaky_relu": "leaky_relu(y, slope=0.25)",
    "sigmoid": "sigmoid(y)",
    "tanh": "tanh(y)",
    "hard_sigmoid": "hard_sigmoid(y, alpha=0.25, beta=0.375)",
    "hard_swish": "hard_swish(y)",
    "swish": "y * sigmoid(y)",
    "elu": "elu(y, alpha=0.5)",
    "gelu": "gelu(y)",
}


def _layer(batch: int, channels: int, filters: int, side: int, window: int, groups: int = 1) -> Shapes:
    """w0 and w1 are the weights and bias, w2 to w5 a batch norm's, w6 and w7 a value for each channel, w8 and w9 the
    weights of later layers, and x1 a residual."""
    return {
        "x0": (batch, channels, side, side),
        "x1": (batch, filters, side, side),
        "w0": (filters, channels // groups, window, window),
        **dict.fromkeys(("w1", "w2", "w3", "w4", "w5"), (filters,)),
        **dict.fromkeys(("w6", "w7"), (filters, 1, 1)),
        **dict.fromkeys(("w8", "w9"), (filters, filters, 1, 1)),
    }


# Runtimes move to blocked layouts where the channels fill whole vectors.
_SIZES = [_layer(1, 4, 4, 4, 3), _layer(2, 16, 16, 7, 3), _layer(1, 3, 19, 9, 3)]
_CONV = "conv(x0, w0, w1, pads=1)"
_NORM = "w2, w3, w4, w5, epsilon=0.01"


def patterns() -> Iterator[Pattern]:
    yield from _folded()
    yield from (replace(pattern, data=("negative",)) for pattern in _padded())  # where padding wins a maximum
    for name, activation in ACTIVATIONS.items():
        text = f"y = {_CONV}; {activation}"
        yield Pattern(f"conv with {name}", text, _SIZES, has_near_misses=name in ("relu", "swish"))
        text = f"y = {_CONV} + x1; {activation}"
        yield Pattern(f"conv with a residual and {name}", text, _SIZES[:2], has_near_misses=name == "relu")


def _folded() -> Iterator[Pattern]:
    yield Pattern("conv with batch norm", f"batch_norm({_CONV}, {_NORM})", _SIZES)
    yield Pattern("conv with batch norm and relu", f"relu(batch_norm(conv(x0, w0, pads=1), {_NORM}))", _SIZES)
    yield Pattern("batch norm before conv", f"conv(batch_norm(x0, {_NORM}), w0, w1, pads=1)", _SIZES[:2])
    yield Pattern("conv with a bias", "conv(x0, w0, pads=1) + w6", _SIZES)
    yield Pattern("conv with a second bias", f"{_CONV} + w6", _SIZES)
    yield Pattern("conv with a scale and a shift", f"{_CONV} * w6 + w7", _SIZES)
    yield Pattern("conv with a scalar scale", f"{_CONV} * 0.75", _SIZES[:2])
    yield Pattern("a scale and a shift before conv", "conv(x0 * w6 + w7, w0, w1, pads=1)", _SIZES[:2])
    yield Pattern("conv with relu before the bias", f"relu({_CONV}) + w6", _SIZES[:2])
    yield Pattern("conv with relu before the residual", f"relu({_CONV}) + x1", _SIZES[:2])
    yield Pattern("conv with prelu", f"prelu({_CONV}, w6)", _SIZES[:2])
    yield Pattern("conv with its own input as the residual", f"relu({_CONV} + x0)", _SIZES[:2])
    yield Pattern("conv with a broadcast residual", f"{_CONV} + global_avg_pool(x1)", _SIZES[:2])
    yield Pattern("two convs added", f"y = relu({_CONV}); relu(conv(y, w8) + conv(y, w9))", _SIZES[:2])
    yield Pattern("two convs joined", f"y = {_CONV}; relu(concat(conv(y, w8), conv(y, w9), axis=1))", _SIZES[:2])
    yield Pattern("conv with pooling", f"max_pool(relu({_CONV}), kernel=3, stride=2, pads=1)", _SIZES[:2])
    yield Pattern("squeeze and excite", f"y = {_CONV}; y * sigmoid(conv(global_avg_pool(y), w8))", _SIZES[:2])
    yield Pattern("conv with an upsampling", f"resize({_CONV}, output_size=28)", _SIZES[:2])
    yield Pattern(
        "conv between transposes", "permute(conv(permute(x0, perm=(0, 3, 1, 2)), w0), perm=(0, 2, 3, 1))", _SIZES[:1]
    )
    grouped = [_layer(1, 4, 4, 4, 3, groups=2), _layer(2, 16, 32, 5, 3, groups=2)]
    yield Pattern("grouped conv with batch norm", f"batch_norm(conv(x0, w0, w1, groups=2), {_NORM})", grouped)
    depthwise = f"y = relu6(batch_norm(conv(x0, w0, pads=1, groups=16), {_NORM})); conv(y, w8, w1)"
    yield Pattern("depthwise and pointwise conv", depthwise, [_layer(1, 16, 16, 6, 3, groups=16)])
    spread = "conv_transpose(x0, w0, w1, stride=2)"
    yield Pattern("transposed conv with batch norm", f"relu(batch_norm({spread}, {_NORM}))", _SIZES[:2])
    yield Pattern("transposed conv with a scale and a shift", f"{spread} * w6 + w7", _SIZES[:2])


def _padded() -> Iterator[Pattern]:
    """Only zeros, on the spatial axes, can become a convolution's own padding. A maximum pads with -inf instead."""
    around = "pads=((0, 0), (0, 0), (1, 1), (1, 1))"
    paddings = {
        "zeros": around,
        "uneven zeros": "pads=((0, 0), (0, 0), (0, 1), (2, 1))",
        "zeros on the batch": "pads=((1, 0), (0, 0), (1, 1), (1, 1))",
        "another value": f"{around}, value=1.5",
        "a reflection": f"{around}, mode=reflect",
    }
    layers = {
        "conv": "conv(y, w0, w1)",
        "padded conv": "conv(y, w0, w1, pads=1, stride=2)",
        "conv with automatic pads": "conv(y, w0, w1, auto_pad=same_upper)",
        "max_pool": "max_pool(y, kernel=3, stride=1)",
        "max_pool that rounds up": "max_pool(y, kernel=3, stride=2, rounding=ceil)",
        "avg_pool": "avg_pool(y, kernel=3, stride=1, divisor=valid)",
        "padded avg_pool": "avg_pool(y, kernel=3, stride=1, pads=1, divisor=valid)",
        "avg_pool that counts its pads": "avg_pool(y, kernel=3, stride=1, pads=1, divisor=padded)",
        "avg_pool that rounds up": "avg_pool(y, kernel=3, stride=2, rounding=ceil, divisor=valid)",
    }
    for padding, settings in paddings.items():
        for layer, call in layers.items():
            is_plain = padding == "zeros" and layer in ("conv", "max_pool")
            text = f"y = pad(x0, {settings}); {call}"
            yield Pattern(f"{padding} padded into {layer}", text, _SIZES[: 1 + is_plain], has_near_misses=is_plain)
