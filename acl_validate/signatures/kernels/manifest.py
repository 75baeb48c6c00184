"""All that the judging process knows of a backend."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.result import Result
from acl_validate.signatures.kernels.declaration import NAN_RULES, Declaration
from acl_validate.signatures.nodes.signature import is_graph


@dataclass(frozen=True)
class Manifest:
    name: str
    version: str | None
    target: str
    nan: str
    kernels: tuple[Declaration, ...]
    footprint: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The files that a Python backend loaded, from this package's own child process. Never stored."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """How the runtime is set up: its optimisations, delegate or provider."""
    runs_onnx: bool = False
    """Whether it answers a request to run a whole ONNX model."""

    def __post_init__(self) -> None:
        """A graph is made of the other kernels, and is held to what they declare."""
        parts = tuple(kernel for kernel in self.kernels if not is_graph(kernel.op))
        kernels = (replace(kernel, parts=parts) if is_graph(kernel.op) else kernel for kernel in self.kernels)
        object.__setattr__(self, "kernels", tuple(kernels))

    @cached_property
    def by_op(self) -> Mapping[str, list[int]]:
        """Each operator's kernels, as positions in `kernels`."""
        positions: dict[str, list[int]] = {}
        for position, kernel in enumerate(self.kernels):
            positions.setdefault(kernel.op, []).append(position)
        return positions

    def position(self, case: Case | Result, name: str) -> int:
        """The kernel of that name for a case. Namesakes differ in their dtypes or layouts."""
        namesakes = (position for position in self.by_op[case.op] if self.kernels[position].name == name)
        return max(
            namesakes, key=lambda p: (case.dtype in self.kernels[p].dtypes, case.layout in self.kernels[p].runs_in())
        )

    def to_json(self) -> dict[str, Any]:
        kernels = [kernel.to_json() for kernel in self.kernels]
        about = {"name": self.name, "version": self.version, "target": self.target, "nan": self.nan, "kernels": kernels}
        optional = {"runs_onnx": self.runs_onnx, "settings": dict(self.settings)}
        return {**about, **{name: value for name, value in optional.items() if value}}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        name, version, entries = fields.get("name"), fields.get("version"), fields.get("kernels")
        target, nan = fields.get("target", "cpu"), fields.get("nan", "either")
        if not (isinstance(name, str) and isinstance(target, str) and isinstance(entries, list)):
            raise UsageError("a manifest needs a name, and a list of kernels")
        if nan not in NAN_RULES:
            raise UsageError(f"backend {name!r}: " + unknown("nan", nan, NAN_RULES))
        kernels: list[Declaration] = []
        try:
            for entry in entries:
                kernel = Declaration.from_json(entry, nan)
                check_distinct(kernel, kernels)
                kernels.append(kernel)
        except UsageError as error:
            raise UsageError(f"backend {name!r}: {error}") from None
        settings = fields.get("settings", {})
        if not isinstance(settings, dict) or not all(isinstance(value, str) for value in settings.values()):
            raise UsageError(f"backend {name!r}: `settings` must map names to text")
        version, runs_onnx = None if version is None else str(version), fields.get("runs_onnx") is True
        return cls(name, version, target, nan, tuple(kernels), fields.get("footprint", {}), settings, runs_onnx)


def check_distinct(kernel: Declaration, others: Iterable[Declaration]) -> None:
    """A case and a kernel's name are a result's key, so namesakes must have no case in common."""
    for other in others:
        if (other.op, other.name) != (kernel.op, kernel.name):
            continue
        if set(other.dtypes) & set(kernel.dtypes) and set(other.runs_in()) & set(kernel.runs_in()):
            raise UsageError(
                f"two kernels for {kernel.op} share the name {kernel.name!r} and a dtype; tell them apart with name="
            )
