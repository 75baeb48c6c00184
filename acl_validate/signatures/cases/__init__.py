"""Rows of named values become checked cases, and cases become ids and back."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from acl_validate.core.binding import call_by_name
from acl_validate.core.case import Capture, Case, Tensor
from acl_validate.core.dtypes import DTYPES, find_dtype
from acl_validate.core.errors import InvalidCase, UsageError, require, unknown
from acl_validate.core.shapes import Shape, find_layout, shape_text
from acl_validate.signatures.attributes import Repeating, parse_shape
from acl_validate.signatures.cases.modifiers import check_modifiers, parse_data
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import ArrayShape, Output, Signature

_ID = re.compile(r"[A-Za-z0-9_.,:=+-]+")
_DIGEST = re.compile(r"[0-9a-f]{16}")
_NO_ELEMENTS = "an axis of size 0 leaves nothing to validate, unless `data` has +empty, as in random+empty"


class ColumnError(InvalidCase):
    """A mistake in one value of a row."""

    def __init__(self, op: str, column: str, problem: object) -> None:
        super().__init__(f"{op}: {column}: {problem}")
        self.column, self.problem = column, str(problem)


def make_case(op: str, row: Mapping[str, Any], captures: Mapping[str, Capture] | None = None) -> Case:
    """Build a case from `dtype`, each input's shape, any attributes, and optionally `layout`, `data` and `label`.

    A value of None counts as left out. Raises InvalidCase, or its subclass ColumnError where one value is to blame.
    """
    signature = find_signature(op)
    op = signature.name
    row = {column: value for column, value in row.items() if value is not None}
    column = ""
    try:
        for column in row:
            if column not in signature.columns:
                raise InvalidCase(unknown("column", column, signature.columns))
        column = "op"
        if "op" in row and find_signature(row["op"]) is not signature:
            raise InvalidCase(f"the row is for {row['op']!r}")
        column = "dtype"
        dtype = find_dtype(row.get("dtype", signature.dtypes[0])).name
        if dtype not in signature.dtypes:
            raise InvalidCase(f"{dtype} is not among the operator's types ({', '.join(signature.dtypes)})")
        column = "layout"
        layout = find_layout(row.get("layout", "NCHW"))
        column = "data"
        data = parse_data(row.get("data", "random"))
        shapes: dict[str, Shape] = {}
        for column, item in signature.inputs.items():
            if item.follows is not None and _is_auto(row.get(column)):
                shapes[column] = ()  # until the attributes are read
            elif column in row:
                shapes[column] = parse_shape(row[column])
                require(0 not in shapes[column] or "+invalid" in data or "+empty" in data, _NO_ELEMENTS)
            else:
                require(item.optional, "its shape is missing")
    except UsageError as error:
        raise ColumnError(op, column, error) from None
    if layout not in signature.layouts:
        layout = signature.layouts[0]
    case = _complete(signature, row, dtype, layout, data, shapes, captures or {})
    try:
        if case.modifiers:
            check_modifiers(case)
    except InvalidCase as error:
        raise ColumnError(op, "data", error) from None
    return case


def _complete(
    signature: Signature,
    row: Mapping[str, Any],
    dtype: str,
    layout: str,
    data: str,
    shapes: dict[str, Shape],
    captures: Mapping[str, Capture],
) -> Case:
    op, valid, last = signature.name, "+invalid" not in data, layout == "NHWC"
    axes = signature.axes(shapes)
    defaults = signature.defaults(axes)

    def read(name: str) -> Any:
        if name not in row:
            if name not in defaults:
                raise ColumnError(op, name, "is required")
            return defaults[name]
        kind = signature.all_attributes[name]
        try:
            value = kind.parse(row[name], axes)
            if valid:
                kind.check(value)
        except UsageError as error:
            raise ColumnError(op, name, error) from None
        return value

    attrs = {name: read(name) for name in signature.attributes}
    stored = _settle_shapes(signature, row, shapes, attrs, dtype)
    outputs = _outputs(signature, shapes, attrs, dtype, data, last)
    inputs = {
        name: Tensor(shape, DTYPES[signature.input_dtype(name, dtype, attrs)], last and signature.inputs[name].moves)
        for name, shape in (shapes | stored).items()
    }
    if signature.quantization:
        for name, tensor in (*inputs.items(), ("out", outputs[0])):
            if tensor.dtype.kind == "quantized":
                attrs.update({column: read(column) for column in (f"{name}_scale", f"{name}_zero_point")})
                if valid:
                    _check_quantization(signature, name, tensor, attrs)
        for column in row.keys() & signature.quantization.keys() - attrs.keys():
            raise ColumnError(op, column, "applies only where that tensor has a quantised type")

    parts = [op, dtype, layout]
    for name, shape in shapes.items():
        parts.append(f"{name}={shape_text(shape)}" + (f"+{captures[name].digest}" if name in captures else ""))
    for name, value in attrs.items():
        if name not in defaults or value != defaults[name]:
            parts.append(f"{name}={signature.all_attributes[name].text(value)}")
    parts.append(f"data={data}")
    label, packed = str(row.get("label", "")), {name: shapes[name] for name in stored}
    return Case(":".join(parts), op, dtype, layout, inputs, attrs, outputs, data, captures, label, packed=packed)


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() == "auto"


def _settle_shapes(
    signature: Signature, row: Mapping[str, Any], shapes: dict[str, Shape], attrs: Mapping[str, Any], dtype: str
) -> dict[str, Shape]:
    """Fill in the `shapes` that depend on attributes, and return those of the packed inputs' bytes."""
    stored = {}
    for name in shapes:
        item, given = signature.inputs[name], row[name]
        try:
            if item.follows is not None and _is_auto(given):
                shapes[name] = call_by_name(item.follows, signature.arguments(shapes, attrs, dtype))
            if item.packing is None:
                continue
            arguments = signature.arguments(shapes, attrs, dtype)
            if isinstance(given, ArrayShape):
                shapes[name] = call_by_name(item.packing.logical, arguments, shapes[name])
            stored[name] = call_by_name(item.packing.stored, arguments, shapes[name])
            if isinstance(given, ArrayShape) and stored[name] != given:
                raise InvalidCase(f"the packed array must be {shape_text(stored[name])}, not {shape_text(given)}")
        except InvalidCase as error:
            raise ColumnError(signature.name, name, error) from None
    return stored


def _outputs(
    signature: Signature, shapes: dict[str, Shape], attrs: dict[str, Any], dtype: str, data: str, last: bool
) -> tuple[Tensor, ...]:
    """Resolve derived attributes in `attrs`, and describe the outputs."""
    valid, may_be_empty = "+invalid" not in data, "+empty" in data
    found: Any = next(iter(shapes.values()), ())
    try:
        if signature.resolve is not None:
            attrs.update(_resolved(signature, signature.resolve, signature.arguments(shapes, attrs, dtype)))
        if signature.output is not None:
            found = call_by_name(signature.output, signature.arguments(shapes, attrs, dtype))
    except InvalidCase as error:
        if valid:
            raise InvalidCase(f"{signature.name}: {error}") from None
    except (ArithmeticError, LookupError, ValueError):
        if valid and may_be_empty:
            raise InvalidCase(f"{signature.name}: the operator is not defined for these empty inputs") from None
        # A negative case has no right output; a kernel that writes into `out` gets one like the first input.
        if valid:
            raise
    moves = any(item.moves for item in list(signature.inputs.values())[:1])
    outputs = []
    for item in found if isinstance(found, list) else [found]:
        output = item if isinstance(item, Output) else Output(item)
        shape = tuple([int(size) if size > 0 else 0 for size in output.shape])
        if valid and min(output.shape, default=1) < (0 if may_be_empty else 1):
            raise InvalidCase(f"{signature.name}: the output would be empty ({shape_text(shape)})")
        moved = last and (moves if output.moves is None else output.moves)
        outputs.append(Tensor(shape, find_dtype(output.dtype or dtype), moved))
    return tuple(outputs)


def _resolved(signature: Signature, resolve: Callable[..., Any], arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    resolved = dict(call_by_name(resolve, arguments))
    for name in resolved.keys() - signature.all_attributes.keys():
        raise UsageError(f"{signature.name}: `resolve` returned an {unknown('attribute', name, signature.attributes)}")
    return resolved


def _check_quantization(signature: Signature, name: str, tensor: Tensor, attrs: dict[str, Any]) -> None:
    dtype, scale, zero_point = tensor.dtype, attrs[f"{name}_scale"], attrs[f"{name}_zero_point"]
    low, high = (0, 0) if dtype.symmetric else (dtype.min, dtype.max)
    if not low <= zero_point <= high:
        raise ColumnError(signature.name, f"{name}_zero_point", f"must be from {low} to {high} for {dtype.name}")
    if dtype.per_channel and name in signature.inputs:
        channels = tensor.shape[signature.inputs[name].channel_axis]
        scale = Repeating.of(scale.turn, channels) if isinstance(scale, Repeating) else scale
        attrs[f"{name}_scale"] = scale = scale if isinstance(scale, tuple) else (scale,) * channels
        if len(scale) != channels:
            raise ColumnError(signature.name, f"{name}_scale", f"needs {channels} values, one for each channel")
    elif isinstance(scale, tuple):
        raise ColumnError(signature.name, f"{name}_scale", f"must be one number for {dtype.name}")


def parse_id(text: str) -> Case:
    """The case that an id spells out."""
    parts = text.strip().split(":")
    if len(parts) < 3 or not _ID.fullmatch(text.strip()):
        example = "max_pool:float32:NCHW:x=1x3x9x9:kernel=3x3:stride=2x2:data=random"
        raise UsageError(f"{text[:200]!r} is not a case id; one looks like {example}")
    row, captures = {"dtype": parts[1], "layout": parts[2]}, {}
    inputs = find_signature(parts[0]).inputs
    for part in parts[3:]:
        name, equals, value = part.partition("=")
        if not equals or not value or name in row:
            raise UsageError(f"case id: {part[:200]!r} is not a name=value pair, or repeats a name")
        if name in inputs and "+" in value:
            value, _, digest = value.partition("+")
            require(_DIGEST.fullmatch(digest), f"case id: {digest[:200]!r} is not the digest of an input file")
            captures[name] = Capture(digest)
        row[name] = value
    return make_case(parts[0], row, captures)


def row_of(case: Case) -> dict[str, Any]:
    """A row that `make_case` turns back into the case, to be changed. Derived attributes are left out."""
    signature = find_signature(case.op)
    row = {"dtype": case.dtype, "layout": case.layout, **case.shapes, **case.attrs, "data": case.data}
    defaults = signature.defaults(signature.axes(case.shapes))
    for name, kind in signature.attributes.items():
        if kind.resolves_into and case.attrs[name] != defaults[name]:
            del row[kind.resolves_into]
    return row
