"""What a kernel says that it can do, and which cases that admits."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from acl_validate.core.binding import call_by_name
from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, find_dtype
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.policies import Policy, policy_from_json
from acl_validate.core.shapes import find_layout
from acl_validate.signatures.attributes import REQUIRED, Choice, Flag, Int
from acl_validate.signatures.nodes.wiring import wiring_of
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import Signature

NAN_RULES = ("either", "propagate", "ignore", "unchecked")

_ENUMERATED: dict[str, tuple[str | None, ...]] = {
    "nan": NAN_RULES,
    "input_precision": (None, "tf32", "bfloat16", "int8/32", "int8/256", "int8/row", "uint8/row"),
    "algorithm": (None, "winograd", "fft"),
    "requantize": ("float", "fixed_point"),
    "compute": (None, "float32", "float64"),
    "summation": (None, "sequential"),
}
_PROPERTIES = {"rank": Int(), "broadcast": Flag()}


@dataclass(frozen=True, eq=False)
class Declaration:
    """One entry of a backend's manifest. `takes` lists the names of the kernel's parameters."""

    op: str
    name: str
    takes: Sequence[str]
    dtypes: Sequence[str]
    layouts: Sequence[str] = ("NCHW",)
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    strided: bool = False
    accumulate: str | None = None
    input_precision: str | None = None
    algorithm: str | None = None
    ulps: float = 0
    requantize: str = "float"
    flush: bool = False
    tolerance: Policy | None = None
    nan: str = "either"
    overread: int = 0  # bytes past the end of an input that a native kernel may read
    compute: str | None = None
    summation: str | None = None
    in_place: Sequence[str] = ()  # the inputs that may be the same memory as `out`
    empty: bool = False
    deterministic: bool = False
    constants: bool = False  # whether it matters which inputs are constants of a model
    parts: Sequence["Declaration"] = field(default=(), repr=False)  # of a kernel for graphs: the backend's others

    def __post_init__(self) -> None:
        """Check everything, and bring names and values to one form."""
        try:
            signature = self.signature
        except UsageError as error:
            raise UsageError(f"{error} (an operator of your own needs --operators FILE)") from None
        try:
            checked = {
                "op": signature.name,
                "takes": tuple(_listed(self.takes)),
                "dtypes": tuple(dict.fromkeys(find_dtype(dtype).name for dtype in _listed(self.dtypes))),
                "layouts": tuple(dict.fromkeys(map(find_layout, _listed(self.layouts)))),
                "accumulate": None if self.accumulate is None else find_dtype(self.accumulate).name,
                "compute": None if self.compute is None else find_dtype(self.compute).name,
                "only": self._checked_only(),
                "in_place": tuple(_listed(self.in_place)),
            }
            for name, value in checked.items():
                object.__setattr__(self, name, value)
            self._check_options()
            self._check_parameters()
            self._check_in_place()
        except UsageError as error:
            raise UsageError(f"kernel {self.name!r} for {signature.name}: {error}") from None

    @cached_property
    def signature(self) -> Signature:
        return find_signature(self.op)

    def amended(self, options: Mapping[str, Any]) -> Self | None:
        """With other options. `only` adds limits and `dtypes` narrows the types; None if no type is left."""
        changes = dict(options)
        if "dtypes" in options:
            wanted = {find_dtype(dtype).name for dtype in _listed(options["dtypes"])}
            changes["dtypes"] = [dtype for dtype in self.dtypes if dtype in wanted]
            if not changes["dtypes"]:
                return None
        if isinstance(options.get("only"), Mapping):
            changes["only"] = {**self.only, **options["only"]}
        return replace(self, **changes)

    def _checked_only(self) -> dict[str, list[Any]]:
        if not isinstance(self.only, Mapping):
            raise UsageError("`only` must map names to lists of values")
        kinds = {**self.signature.all_attributes, **_PROPERTIES}
        only: dict[str, list[Any]] = {}
        for name, values in self.only.items():
            if name not in kinds:
                raise UsageError("`only` has an " + unknown("attribute", name, kinds))
            only[name] = []
            for value in _listed(values):
                readings = [found for axes in range(1, 7) for found in _readable(kinds[name].parse, [value], axes)]
                try:
                    kinds[name].check(readings[0] if readings else kinds[name].parse(value, 2))
                except UsageError as error:
                    raise UsageError(f"`only` for {name}: {error}") from None
                # A bare number stays bare, since it reads differently for each count of axes.
                plain = readings[0] if len(set(readings)) == 1 else np.asarray(value).tolist()
                if plain not in only[name]:
                    only[name].append(plain)
            if not only[name]:
                raise UsageError(f"`only` lists no value for {name}")
        return only

    def _check_options(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise UsageError("`name` must be text")
        if not self.dtypes or not self.layouts:
            raise UsageError("`dtypes` and `layouts` must not be empty")
        for dtype in self.dtypes:
            if dtype not in self.signature.dtypes:
                raise UsageError(f"{dtype} is not among the operator's types ({', '.join(self.signature.dtypes)})")
        for option, values in _ENUMERATED.items():
            if getattr(self, option) not in values:
                raise UsageError(unknown(option, getattr(self, option), filter(None, values)))
        for option in ("ulps", "overread"):
            value = getattr(self, option)
            if type(value) not in (int, float) or not 0 <= value < math.inf:
                raise UsageError(f"`{option}` must be a number that is not negative, not {value!r}")
        for option in ("strided", "flush", "empty", "deterministic", "constants"):
            if not isinstance(getattr(self, option), bool):
                raise UsageError(f"`{option}` must be true or false")
        if self.accumulate is not None and DTYPES[self.accumulate].kind not in ("float", "int"):
            raise UsageError(f"`accumulate` must be a float or integer type, not {self.accumulate}")
        if self.tolerance is not None and not isinstance(self.tolerance, Policy):
            raise UsageError("`tolerance` must be Exact(), Absolute(...), Relative(...) or Ulp(...)")

    def _check_parameters(self) -> None:
        signature = self.signature
        known = (*signature.inputs, *signature.all_attributes, "layout", "dtype", "out", "threads")
        for name in self.takes:
            if name not in known:
                raise UsageError(unknown("parameter", name, known))
        for name, item in signature.inputs.items():
            if not item.optional and name not in self.takes:
                raise UsageError(f"the required input {name!r} is missing from its parameters")
        for name, kind in signature.all_attributes.items():
            if name in self.takes or len(self.only.get(name, ())) == 1:
                continue
            if kind.default is REQUIRED:
                raise UsageError(f"the required attribute {name!r} is missing: name it, or fix its value in `only`")
            if name in self.only and kind.resolves_into not in self.takes:
                raise UsageError(f"`only` lists several values of {name!r}, so the kernel must name it")

    def _check_in_place(self) -> None:
        inputs = [name for name in self.signature.inputs if name in self.takes]
        for name in self.in_place:
            if not isinstance(name, str):
                raise UsageError(f'`in_place` must list names of inputs, such as ["x"], not {name!r}')
            if name not in inputs:
                raise UsageError("`in_place` has an " + unknown("input", name, inputs))
        if self.in_place and "out" not in self.takes:
            raise UsageError("`in_place` says what `out` may share its memory with, so the kernel must name `out`")

    @cached_property
    def _allowed(self) -> dict[int, dict[str, list[Any]]]:
        return {}

    def allowed(self, axes: int) -> Mapping[str, list[Any]]:
        """For each attribute that is not free, the values it may have in a case with that many per-axis entries."""
        if axes not in self._allowed:
            signature, allowed = self.signature, {}
            for name, kind in signature.all_attributes.items():
                if name in self.only:
                    allowed[name] = list(_readable(kind.parse, self.only[name], axes))
                elif name not in self.takes and not self._follows(kind.resolves_into):
                    allowed[name] = [signature.defaults(axes)[name]]
                elif isinstance(kind, Choice) and kind.added:
                    allowed[name] = [value for value in kind.values if value not in kind.added]
            self._allowed[axes] = allowed
        return self._allowed[axes]

    def allowed_in(self, case: Case) -> dict[str, list[Any]]:
        """The same for one case, less the attributes that mean nothing in it."""
        signature, shapes = self.signature, case.shapes
        arguments = signature.arguments(shapes, case.attrs, case.dtype)

        def applies(name: str) -> bool:
            condition = signature.all_attributes[name].applies
            return name in case.attrs and (condition is None or call_by_name(condition, arguments))

        return {name: values for name, values in self.allowed(signature.axes(shapes)).items() if applies(name)}

    def _follows(self, name: str | None) -> bool:
        return name in self.takes or name in self.only

    def runs_in(self) -> Sequence[str]:
        """The layouts of its cases. An operator with no channel axis has one, whatever the kernel lists."""
        return self.layouts if len(self.signature.layouts) > 1 else self.signature.layouts

    def refusal(self, case: Case) -> str | None:
        """Why the case is outside this declaration, or None if it is inside."""
        signature, shapes = self.signature, case.shapes
        if case.dtype not in self.dtypes:
            return f"dtype {case.dtype} is not declared"
        if case.layout not in self.runs_in():
            return f"layout {case.layout} is not declared"
        if self.parts and (reason := self._refusal_of_nodes(case)):
            return reason
        if case.modifiers and (undeclared := self._undeclared_call(case)):
            return undeclared
        for name in shapes:
            if name not in self.takes:
                return f"the kernel does not name the input {name}"
        if "rank" in self.only and (rank := len(next(iter(shapes.values()), ()))) not in self.only["rank"]:
            return f"rank {rank} is not among those in `only`"
        if "broadcast" in self.only:
            arguments = signature.arguments(shapes, case.attrs, case.dtype)
            broadcast = signature.broadcasts is not None and call_by_name(signature.broadcasts, arguments)
            if broadcast not in self.only["broadcast"]:
                return f"broadcast={broadcast} is not among those in `only`"
        axes = signature.axes(shapes)
        for name, values in self.allowed_in(case).items():
            if not _among(case.attrs[name], values) and not self._derived(name, case, axes):
                setting = f"{name}={signature.all_attributes[name].text(case.attrs[name])}"
                if self._follows(name):
                    return f"{setting} is not among the values in `only`"
                return f"{setting}, but the kernel does not name {name}"
        return None

    def part_for(self, node: Case) -> "Declaration | None":
        """The kernel whose declarations hold for a node of a graph: the first that takes it, in either layout."""
        parts = [part for part in self.parts if part.op == node.op]
        forms = (node, replace(node, layout="NHWC"))
        return next((part for form in forms for part in parts if part.refusal(form) is None), None)

    def refusal_of_node(self, node: Case) -> str | None:
        if not self.parts:
            return None
        if (part := self.part_for(node)) is None:
            return f"no kernel takes the node {node.id.removesuffix(':data=random')}"
        return f"{part.name} has a `tolerance` of its own, which no graph can follow" if part.tolerance else None

    def _refusal_of_nodes(self, case: Case) -> str | None:
        return next(filter(None, (self.refusal_of_node(step.case) for step in wiring_of(case).steps)), None)

    def _undeclared_call(self, case: Case) -> str | None:
        if not self.strided and "+strided" in case.data:
            return "strided views are not declared"
        if not self.empty and "+empty" in case.data:
            return "empty tensors are not declared"
        for (name,) in case.arguments("in_place"):
            if name not in self.in_place:
                return f"{name} is not declared in `in_place`"
        return None

    def _derived(self, name: str, case: Case, axes: int) -> bool:
        """Whether the kernel learns an unnamed attribute from another one that it does follow."""
        return name not in self.only and any(
            kind.resolves_into == name and self._follows(source)
            for source, kind in self.signature.attributes.items()
            if case.attrs[source] != self.signature.defaults(axes).get(source)
        )

    def to_json(self) -> dict[str, Any]:
        """Options left at their defaults are left out."""
        entry = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        entry.pop("parts", None)
        entry |= {"layouts": self.layouts, "nan": self.nan}
        return entry | ({"tolerance": self.tolerance.to_json()} if self.tolerance else {})

    @classmethod
    def from_json(cls, entry: object, nan: str = "either") -> Self:
        if not isinstance(entry, dict) or not {"op", "takes", "dtypes"} <= entry.keys():
            raise UsageError(f"a kernel needs op, takes and dtypes, but the manifest has {str(entry)[:200]}")
        known = [f.name for f in fields(cls) if f.name != "parts"]
        for key in entry.keys() - set(known):
            raise UsageError(f"kernel for {entry['op']}: " + unknown("option", key, known))
        options = {"name": entry["op"], "nan": nan, **entry}
        if options.get("tolerance") is not None:
            options["tolerance"] = policy_from_json(options["tolerance"])
        return cls(**options)


def _among(value: Any, values: Sequence[Any]) -> bool:
    """A bare number also stands for that number on every channel."""
    return value in values or (isinstance(value, tuple) and len(set(value)) == 1 and value[0] in values)


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _readable(parse: Any, values: Iterable[Any], axes: int) -> Iterable[Any]:
    for value in values:
        try:
            yield parse(value, axes)
        except UsageError:
            continue  # a tuple for another rank
