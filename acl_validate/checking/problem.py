"""What a check is about: its inputs, their sizes and its scalars, read from the arguments of `check`."""

import keyword
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from acl_validate.backends.backend import require_torch
from acl_validate.checking.calls import Caller, Scalar
from acl_validate.checking.domains import Domain, read_domain
from acl_validate.checking.shapes import Length, Sizes, read_axes, read_sizes, shape_at
from acl_validate.core.dtypes import DTYPES, DType, find_dtype
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import Shape
from acl_validate.core.text_files import located
from acl_validate.signatures.signature import RESERVED
from acl_validate.tolerance.derived.steps import as_passed

SPECIAL = ("nan", "nan_first", "nan_last", "inf", "neg_inf", "extremes")

_TAKEN = ("self", *RESERVED, "threads", "nan", "id", "expected", "actual", "value", "precision", *keyword.kwlist)


@dataclass(frozen=True)
class Operand:
    given_name: str
    name: str  # as in a case's id
    axes: Sequence[Length]
    dtype: str | None  # None for the case's
    domain: Domain | None

    def dtype_in(self, case_dtype: str) -> DType:
        return DTYPES[self.dtype or case_dtype]

    def is_float(self, case_dtype: str) -> bool:
        return self.dtype_in(case_dtype).kind == "float"

    @property
    def size_names(self) -> list[str]:
        return [name for axis in self.axes for name in axis.names]


@dataclass(frozen=True)
class Problem:
    op: str
    reference: Caller
    operands: Sequence[Operand]
    sizes: Mapping[str, Sequence[int]]
    scalars: Sequence[Scalar]
    dtypes: Sequence[str]
    arrays: str
    gradients: Sequence[int]  # the positions of the inputs that get one
    output_dtypes: Sequence[str | None]
    patterns: Sequence[str] | None  # in place of the usual ones
    special_values: Sequence[str]
    example: Sizes | None = None  # sizes that must be among those tried
    made_positive: Sequence[str] = ()  # the inputs that were found to need it

    def forward(self, **given: Any) -> Any:
        """The reference on the inputs, the scalars that vary and `dtype`, all by their names in an id."""
        scalars = {scalar.name: as_passed(scalar.value_in(given)) for scalar in self.scalars}
        with warnings.catch_warnings(action="ignore"):
            return self.reference([given[operand.name] for operand in self.operands], scalars, given["dtype"])

    @property
    def first_scalars(self) -> dict[str, str]:
        return {scalar.name: next(iter(scalar.values)) for scalar in self.scalars if scalar.varies}

    def shapes_at(self, sizes: Sizes) -> dict[str, Shape]:
        return {operand.name: shape_at(operand.axes, sizes) for operand in self.operands}

    def sizes_in(self, shapes: Mapping[str, Shape], attrs: Mapping[str, Any]) -> dict[str, int]:
        """Each size as the first axis of its name has it."""
        found = {name: attrs[attribute] for name, attribute in self.hidden_sizes.items()}
        for operand in self.operands:
            for axis, length in zip(operand.axes, shapes[operand.name]):
                if axis.is_name:
                    found.setdefault(axis.text, length)
        return {name: found[name] for name in self.sizes if name in found}

    @cached_property
    def hidden_sizes(self) -> dict[str, str]:
        """The sizes that occur only in arithmetic, each with the attribute that a case holds it in."""
        alone = {axis.text for operand in self.operands for axis in operand.axes}
        hidden = [name for name in self.sizes if name not in alone]
        return dict(zip(hidden, id_names(hidden, self.names)))

    @property
    def names(self) -> list[str]:
        return [*(operand.name for operand in self.operands), *(scalar.name for scalar in self.scalars)]


def id_names(given: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """Distinct names that an id and a Python parameter can both have."""
    names: list[str] = []
    for text in given:
        name = re.sub(r"[^a-z0-9_]+", "_", text.lower()).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        while name in (*_TAKEN, *taken, *names):
            name += "_"
        names.append(name)
    return names


def name_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def read_problem(
    name: str,
    reference: Callable[..., Any],
    *,
    shapes: Any,
    dtypes: Any = ("float32",),
    arrays: str = "numpy",
    gradients: Any = False,
    sizes: Any = None,
    multiple_of: Any = None,
    input_dtypes: Any = None,
    output_dtypes: Any = None,
    domains: Any = None,
    scalars: Any = None,
    patterns: Any = None,
    special_values: Any = False,
) -> Problem:
    """The options are those of `check`."""
    if not callable(reference):
        raise UsageError(f"the reference must be a function, not {reference!r:.80}")
    if arrays not in ("numpy", "torch"):
        raise UsageError("`arrays` has an " + unknown("kind", arrays, ("numpy", "torch")))
    if arrays == "torch":
        require_torch('arrays="torch"')
    if not isinstance(shapes, Mapping) or not shapes:
        raise UsageError(f'`shapes` must map each input\'s name to its shape, as in {{"x": "M K"}}, not {shapes!r:.80}')
    operands = _operands(_table("shapes", shapes), _table("input_dtypes", input_dtypes), _table("domains", domains))
    size_names = list(dict.fromkeys(size for operand in operands for size in operand.size_names))
    with located("`dtypes`"):
        case_dtypes = list(dict.fromkeys(map(_dtype_name, several(dtypes))))
        if not case_dtypes:
            raise UsageError("name at least one")
    with located("`output_dtypes`"):
        outputs = [None if dtype is None else _dtype_name(dtype) for dtype in several(output_dtypes)]
    read_scalars = _scalars(_table("scalars", scalars), operands)
    caller = Caller(reference, read_scalars)
    caller.check_takes("reference", list(shapes))
    for dtype in case_dtypes:
        caller.prepare(dtype)  # no module can be converted during a disturbed run
    return Problem(
        op=f"check_{id_names([name])[0].rstrip('_')}",
        reference=caller,
        operands=operands,
        sizes=read_sizes(size_names, _table("sizes", sizes), _table("multiple_of", multiple_of)),
        scalars=read_scalars,
        dtypes=case_dtypes,
        arrays=arrays,
        gradients=_differentiated(gradients, operands, case_dtypes, arrays),
        output_dtypes=outputs if output_dtypes is not None else (),
        patterns=None if patterns is None else several(patterns),
        special_values=_special_patterns(special_values),
    )


def _special_patterns(given: Any) -> Sequence[str]:
    if not given or given is True:
        return SPECIAL if given else ()
    for name in several(given):
        if name not in SPECIAL:
            raise UsageError(f"`special_values` has an {unknown('pattern', name, SPECIAL)}")
    return several(given)


def _table(option: str, given: Any) -> Mapping[str, Any]:
    if given is not None and not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise UsageError(f"`{option}` must be a dict with names as its keys, not {given!r:.80}")
    return given or {}


def several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _dtype_name(given: Any) -> str:
    """torch's types are read by their names."""
    text = str(given)
    dtype = find_dtype(text.removeprefix("torch.") if text.startswith("torch.") else given)
    if dtype.kind == "quantized":
        raise UsageError(f"{dtype.name} has a scale; use {dtype.stored_as}, and pass the scale as an input")
    return dtype.name


def _operands(shapes: Mapping[str, Any], dtypes: Mapping[str, Any], domains: Mapping[str, Any]) -> list[Operand]:
    for option, table in (("input_dtypes", dtypes), ("domains", domains)):
        for given in table:
            if given not in shapes:
                raise UsageError(f"`{option}` has an {unknown('input', given, shapes)}")
    axes = {}
    for given, shape in shapes.items():
        with located(f"the shape of {given!r}"):
            axes[given] = read_axes(shape)
    size_names = list(dict.fromkeys(name for shape in axes.values() for axis in shape for name in axis.names))
    operands = []
    for given, name in zip(shapes, id_names(shapes)):
        with located(f"the domain of {given!r}"):
            domain = read_domain(domains[given], size_names) if given in domains else None
        with located(f"the dtype of {given!r}"):
            dtype = _dtype_name(dtypes[given]) if given in dtypes else domain.dtype if domain else None
        operands.append(Operand(given, name, axes[given], dtype, domain))
    return operands


def _scalars(table: Mapping[str, Any], operands: Sequence[Operand]) -> list[Scalar]:
    for given, values in table.items():
        if any(given == operand.given_name for operand in operands):
            raise UsageError(f"{given!r} is in both `shapes` and `scalars`")
        if isinstance(values, list) and not values:
            raise UsageError(f"`scalars` lists no value for {given!r}")
    names = id_names(table, [operand.name for operand in operands])
    return [Scalar.of(given, name, values) for (given, values), name in zip(table.items(), names)]


def _differentiated(gradients: Any, operands: Sequence[Operand], dtypes: Sequence[str], arrays: str) -> list[int]:
    if not gradients:
        return []
    if arrays != "torch":
        raise UsageError('`gradients` come from torch\'s autograd, so they need arrays="torch"')
    floats = {
        operand.given_name: position
        for position, operand in enumerate(operands)
        if all(operand.is_float(dtype) for dtype in dtypes)
    }
    if not floats:
        raise UsageError("`gradients` need an input of a float type")
    wanted = list(floats) if gradients is True else several(gradients)
    for given in wanted:
        if given not in floats:
            raise UsageError(f"`gradients` has an {unknown('float input', given, floats)}")
    return sorted({floats[given] for given in wanted})
