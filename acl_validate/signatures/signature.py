"""What an operator takes and gives."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from acl_validate.core.binding import call_by_name
from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, FLOATS, find_dtype
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.attributes import REQUIRED, Attribute, Int, Scale
from acl_validate.signatures.rules.functions import check_function

COMMON_COLUMNS = ("op", "dtype", "layout", "data", "label")
RESERVED = (*COMMON_COLUMNS, "out", "rank", "broadcast")

# What a model holds as a constant, unless an `Input` says otherwise.
_USUAL_CONSTANTS = (
    *("weights", "recurrent_weights", "peephole", "projection", "bias", "slope"),
    *("scale", "scales", "zero_points", "mean", "variance", "gamma", "beta"),
)
_NAME = re.compile(r"[a-z][a-z0-9_]*")


class Packing(NamedTuple):
    """For an input whose id gives a logical shape, while its array holds packed bytes.

    Each function turns one shape into the other. It takes that shape, and then what `output` may take, by name.
    """

    stored: Callable[..., Shape]
    logical: Callable[..., Shape]


class ArrayShape(tuple[int, ...]):
    """In a row: the shape of an array at hand. For a packed input that is the shape of its bytes."""


@dataclass(frozen=True)
class Input:
    """An input tensor.

    Its dtype is `dtype` (a name, or a function of the case's `dtype` and attributes), else the attribute
    `<name>_dtype` if there is one and it is not "same", else the case's. An input with a `dtype` is not quantised.
    """

    name: str
    _: KW_ONLY
    optional: bool = False
    moves: bool = False  # whether NHWC puts its axis 1 last
    dtype: str | Callable[..., str] | None = None
    channel_axis: int = 0  # the axis that a per-channel scale runs along
    packing: Packing | None = None
    follows: Callable[..., Shape] | None = None  # its shape from the earlier inputs', for a row that says "auto"
    constant: bool | None = None  # whether a model holds it as a constant; by default weights, bias and the like

    def __post_init__(self) -> None:
        if self.constant is None:
            object.__setattr__(self, "constant", self.name in _USUAL_CONSTANTS)
        is_function = callable(self.dtype) and not isinstance(self.dtype, type)
        if self.dtype not in (None, "same") and not is_function:
            object.__setattr__(self, "dtype", find_dtype(self.dtype).name)


class Output(NamedTuple):
    """An output that is not like the first input: None means the case's dtype, and moving as that input does."""

    shape: Shape
    dtype: str | None = None
    moves: bool | None = None


class Signature:
    """An operator's inputs, attributes and outputs.

    The functions given here take any of the inputs (as shapes, None if absent), the attributes and `dtype`, by name.

    - `output` returns a shape, an `Output`, or a list of those, and raises `InvalidCase` for what the definition
      forbids. By default the output is like the first input.
    - `axes` is the length of per-axis attributes; by default the first input's rank less 2. It sees only shapes.
    - `resolve` returns attributes that follow from others.
    - `work` estimates the multiply-adds, where they are many more than the elements.
    - `broadcasts` says whether a case broadcasts, for `only={"broadcast": ...}`.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[str | Input],
        attributes: Mapping[str, Attribute] | None = None,
        *,
        dtypes: Sequence[str] = FLOATS,
        output: Callable[..., Any] | None = None,
        axes: Callable[..., int] | None = None,
        resolve: Callable[..., Mapping[str, Any]] | None = None,
        work: Callable[..., float] | None = None,
        broadcasts: Callable[..., bool] | None = None,
    ) -> None:
        self.name = name
        self.inputs = {item.name: item for item in (Input(i) if isinstance(i, str) else i for i in inputs)}
        self.attributes = dict(attributes or {})
        self.dtypes = tuple(find_dtype(dtype).name for dtype in dtypes)
        self.output, self.resolve, self.broadcasts = output, resolve, broadcasts
        self._axes, self._work = axes, work
        self._defaults: dict[int, dict[str, Any]] = {}
        self.layouts = LAYOUTS if any(item.moves for item in self.inputs.values()) else LAYOUTS[:1]
        self._check_names()
        self.quantization = self._quantization_attributes()
        self.all_attributes = self.attributes | self.quantization
        self.columns = dict.fromkeys((*COMMON_COLUMNS, *self.inputs, *self.all_attributes)).keys()
        self._check_functions()

    def _check_names(self) -> None:
        for name in (self.name, *self.inputs, *self.attributes):
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise UsageError(f"operator {self.name!r}: {name!r} must be lower-case letters, digits and underscores")
        for name in (*self.inputs, *self.attributes):
            if name in RESERVED or (name in self.inputs and name in self.attributes):
                raise UsageError(f"operator {self.name!r}: the name {name!r} is reserved or used twice")
        for name, attribute in self.attributes.items():
            if not isinstance(attribute, Attribute):
                raise UsageError(
                    f"operator {self.name!r}: attribute {name!r} must be a kind such as Real(1.0) or Int()"
                )
            if attribute.resolves_into not in (None, *self.attributes):
                problem = unknown("attribute", attribute.resolves_into, self.attributes)
                raise UsageError(f"operator {self.name!r}: {name!r} resolves into an {problem}")

    def _check_functions(self) -> None:
        everything = (*self.inputs, *self.attributes, "dtype")
        functions: dict[str, tuple[Any, Sequence[str]]] = {
            "`output`": (self.output, everything),
            "`resolve`": (self.resolve, everything),
            "`work`": (self._work, everything),
            "`broadcasts`": (self.broadcasts, everything),
            "`axes`": (self._axes, tuple(self.inputs)),
        }
        for name, item in self.inputs.items():
            if callable(item.dtype):
                functions[f"the dtype of {name!r}"] = item.dtype, (*self.attributes, "dtype")
        for name, attribute in self.attributes.items():
            functions[f"`applies` of {name!r}"] = attribute.applies, everything
        for role, (function, offered) in functions.items():
            if function is not None:
                check_function(f"operator {self.name!r}: {role}", function, offered=offered, rare=self.quantization)

    def _quantization_attributes(self) -> dict[str, Attribute]:
        """T_scale and T_zero_point for each tensor that can be quantised. A case has those of the ones that are."""
        dtypes = {*self.dtypes, *(v for a in self.attributes.values() for v in getattr(a, "values", ()))}
        if not any(name in DTYPES and DTYPES[name].kind == "quantized" for name in dtypes):
            return {}
        tensors = [name for name, item in self.inputs.items() if item.dtype is None]
        kinds = {"scale": Scale(1.0), "zero_point": Int(0)}
        return {f"{tensor}_{suffix}": kind for tensor in (*tensors, "out") for suffix, kind in kinds.items()}

    def arguments(self, shapes: Mapping[str, Shape], attrs: Mapping[str, Any], dtype: str) -> dict[str, Any]:
        """All that the signature's functions may name."""
        return {**dict.fromkeys(self.inputs), **shapes, **attrs, "dtype": dtype}

    def axes(self, shapes: Mapping[str, Shape]) -> int:
        if self._axes is not None:
            return call_by_name(self._axes, {**dict.fromkeys(self.inputs), **shapes})
        return max(len(next(iter(shapes.values()), ())) - 2, 0)

    def defaults(self, axes: int) -> dict[str, Any]:
        """Each default, spelt out for that many axes."""
        if axes not in self._defaults:
            self._defaults[axes] = {
                name: kind.parse(kind.default, axes)
                for name, kind in self.all_attributes.items()
                if kind.default is not REQUIRED
            }
        return self._defaults[axes]

    def change(self, name: str, value: Any) -> dict[str, Any]:
        """The change to a row that sets one attribute. Its `<name>_args` belong to the old value, and go."""
        return {name: value} | ({f"{name}_args": None} if f"{name}_args" in self.attributes else {})

    def input_dtype(self, name: str, dtype: str, attrs: Mapping[str, Any]) -> str:
        rule = self.inputs[name].dtype
        if callable(rule):
            return find_dtype(call_by_name(rule, {**attrs, "dtype": dtype})).name
        chosen: str = rule or attrs.get(f"{name}_dtype", "same")
        return dtype if chosen == "same" else find_dtype(chosen).name

    def cost(self, case: Case) -> int:
        """A rough count of the operations in a case, for time-outs, batches, shards and limits."""
        total = size(case)
        if self._work is not None and not case.invalid:
            total += int(call_by_name(self._work, self.arguments(case.shapes, case.attrs, case.dtype)))
        return total

    def __repr__(self) -> str:
        return f"Signature({self.name!r})"


def size(case: Case) -> int:
    """The elements in all of a case's inputs and outputs."""
    return sum(math.prod(tensor.shape) for tensor in (*case.inputs.values(), *case.outputs))
