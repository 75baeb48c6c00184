"""One fully described call of an operator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from acl_validate.core.dtypes import DType
from acl_validate.core.shapes import Shape, channels_last_shape

# Words after a pattern's name in `data` that say how the kernel is called. Some have arguments, each after a dot.
MODIFIERS = ("again", "constant", "empty", "fed", "in_place", "invalid", "repeat", "strided")


def without_arguments(data: str) -> str:
    """`ramp+strided` for `ramp+strided.window.x`."""
    pattern, *modifiers = data.split("+")
    return "+".join((pattern, *dict.fromkeys(modifier.partition(".")[0] for modifier in modifiers)))


class Tensor(NamedTuple):
    """An input or output of a case. `shape` is channel-first; `moved` says that the kernel sees it channel-last."""

    shape: Shape
    dtype: DType
    moved: bool

    @property
    def kernel_shape(self) -> Shape:
        return channels_last_shape(self.shape) if self.moved else self.shape


class Capture(NamedTuple):
    """An input whose values come from a file. The id holds only the digest, so a parsed id has no path."""

    digest: str
    path: str = ""
    member: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """Made by `signatures.make_case` or `signatures.parse_id`. Two cases are equal when their ids are."""

    id: str
    op: str
    dtype: str
    layout: str
    inputs: Mapping[str, Tensor]
    attrs: Mapping[str, Any]
    outputs: tuple[Tensor, ...]
    data: str = "random"
    captures: Mapping[str, Capture] = field(default_factory=dict)
    label: str = ""
    description: str = ""  # of the dataset's row, for a case that `cases` made from one
    packed: Mapping[str, Shape] = field(default_factory=dict)
    """The logical shapes of the inputs that are packed. Their entries in `inputs` describe the bytes."""

    @property
    def shapes(self) -> dict[str, Shape]:
        """As the id gives them."""
        return {name: self.packed.get(name, tensor.shape) for name, tensor in self.inputs.items()}

    @property
    def pattern(self) -> str:
        return self.data.partition("+")[0]

    @property
    def modifiers(self) -> list[str]:
        return self.data.split("+")[1:]

    def arguments(self, word: str) -> list[list[str]]:
        """What follows that modifier, for each time that it occurs."""
        if f"+{word}" not in self.data:
            return []
        parts = (modifier.split(".") for modifier in self.modifiers)
        return [arguments for first, *arguments in parts if first == word]

    @property
    def invalid(self) -> bool:
        """Whether this is a negative case, which the kernel must refuse."""
        return "+invalid" in self.data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Case) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"Case({self.id!r})"
