"""Quantise and dequantise pairs, which optimisers remove, or turn into integer kernels."""

from collections.abc import Iterator

from acl_validate.graphs.patterns.pattern import Pattern, Shapes

_IMAGES: list[Shapes] = [
    {"x0": (1, 4, 4, 4), "x1": (1, 4, 4, 4), "w0": (4, 4, 3, 3), "w1": (4, 4)},
    {"x0": (2, 16, 5, 19), "x1": (2, 16, 5, 19), "w0": (8, 16, 3, 3), "w1": (19, 33)},
]
_BETWEEN_PAIRS = {
    "conv": "conv(a, WEIGHTS0, pads=1)",
    "conv with relu": "relu(conv(a, WEIGHTS0, pads=1))",
    "conv with a clip": "clamp(conv(a, WEIGHTS0, pads=1), low=-1, high=2.5)",
    "matmul": "a @ WEIGHTS1",
    "add": "a + b",
    "mul": "a * b",
    "concat": "concat(a, b, axis=1)",
    "relu": "relu(a)",
    "a clip": "clamp(a, low=-1, high=2.5)",
    "leaky_relu": "leaky_relu(a, slope=0.25)",
    "sigmoid": "sigmoid(a)",
    "max_pool": "max_pool(a, kernel=2, stride=2)",
    "avg_pool": "avg_pool(a, kernel=3, stride=1, pads=1, divisor=valid)",
    "global_avg_pool": "global_avg_pool(a)",
    "a transpose": "permute(a, perm=(0, 2, 3, 1))",
    "a slice": "slice(a, start=(0, 1, 0, 0), stop=4)",
    "padding": "pad(a, pads=((0, 0), (0, 0), (1, 1), (1, 1)))",
    "nothing": "a",
}
# The scale and zero point of an input, and those of the outputs: the same, other ones, and ones that act as a relu.
_ENCODINGS = {
    "uint8": ((0.0625, 120), [(0.0625, 120), (0.11, 99), (0.03, 0)]),
    "int8": ((0.0625, -5), [(0.0625, -5), (0.11, 7), (0.03, -128)]),
}


def _pair(value: str, codes: str, scale: float, zero_point: int) -> str:
    encoding = f"scale={scale}, zero_point={zero_point}"
    return f"dequantize(quantize({value}, {encoding}, to={codes}), {encoding})"


def patterns() -> Iterator[Pattern]:
    for codes, (given, outputs) in _ENCODINGS.items():
        inputs = {"a": _pair("x0", codes, *given), "b": _pair("x1", codes, 0.07, given[1] + 3)}
        for name, layer in _BETWEEN_PAIRS.items():
            lines = [
                f"{letter} = {pair}"
                for letter, pair in inputs.items()
                if letter == "a" or name in ("add", "mul", "concat")
            ]
            for number in (0, 1):
                layer = layer.replace(f"WEIGHTS{number}", f"dequantize(w{number}, scale=0.002, zero_point=0)")
            for position, wanted in enumerate(outputs):
                yield Pattern(
                    f"{name} between pairs of {codes}",
                    "; ".join((*lines, _pair(layer, codes, *wanted))),
                    _IMAGES[: 2 if position == 1 else 1],
                    types={"w0": "int8", "w1": "int8"},
                    dtypes=["float32"],
                    has_near_misses=(codes, position) == ("uint8", 1) and name in ("conv with relu", "add", "nothing"),
                )
        for name in ("max_pool", "a transpose", "a slice"):  # an optimiser moves the pair past these
            text = f"a = {inputs['a']}; {_BETWEEN_PAIRS[name]}"
            yield Pattern(
                f"{name} after a pair of {codes}", text, _IMAGES[:1], dtypes=["float32"], has_near_misses=False
            )
    by_column = "dequantize(w1, scale=(0.002, 0.004, 0.001, 0.003), zero_point=0, axis=1)"
    for name, text in {
        "matmul": f"x0 @ {by_column}",
        "transposed matmul": f"x0 @ permute({by_column}, perm=(1, 0))",
    }.items():
        yield Pattern(f"{name} with quantised weights", text, _IMAGES[:1], types={"w1": "int8"}, dtypes=["float32"])
