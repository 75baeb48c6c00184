"""Where the elements of each input lie in memory, for the cases with `+strided`. Strides count in elements."""

import math
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from acl_validate.core.case import Case, Tensor
from acl_validate.core.errors import InvalidCase, require, unknown
from acl_validate.core.shapes import Shape, channels_last_shape, shape_text

_SPELT_OUT = re.compile(r"[0-9]{1,12}(x[0-9]{1,12})*")
_MOST_GAPS = 1 << 24  # elements, in a view whose strides are spelt out
# The last axis of these holds the fields of a record, such as a box's corners. They cannot all be one number.
_RECORDS = ("rois", "boxes", "base")
# Nor can these, which say where the parts of a tensor end, or give each token a place of its own.
_PLACES = ("offsets", "cu_seqlens_q", "cu_seqlens_k", "slot_mapping")


class View(NamedTuple):
    """`strides` are in the kernel's layout, and the first element lies `offset` elements past an aligned address."""

    name: str
    strides: Shape
    offset: int = 0

    def repeats_along(self, shape: Shape) -> list[int]:
        return [axis for axis, length in enumerate(shape) if length > 1 and self.strides[axis] == 0]

    def is_contiguous(self, shape: Shape) -> bool:
        """As NumPy and torch have it: the stride of an axis of size 1 does not count."""
        return all(length == 1 or got == usual for length, got, usual in zip(shape, self.strides, dense(shape)))


def dense(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _stored_in_order(shape: Shape, axes: Iterable[int]) -> Shape:
    """The strides of a tensor with no gaps, whose axes are stored in that order, the outermost first."""
    order = list(axes)
    strides = dense(tuple(shape[axis] for axis in order))
    return tuple(strides[order.index(axis)] for axis in range(len(shape)))


def _transposed(shape: Shape) -> Shape:
    axes = range(len(shape))
    return _stored_in_order(shape, [*axes[:-2], *reversed(axes[-2:])])


def _channels_last(shape: Shape) -> Shape:
    axes = range(len(shape))
    return _stored_in_order(shape, [*axes[:1], *axes[2:], *axes[1:2]])


def _broadcast(which: slice) -> Callable[[Shape], Shape]:
    """A stride of 0 for one of the axes that are longer than 1."""

    def strides(shape: Shape) -> Shape:
        repeated = [axis for axis, length in enumerate(shape) if length > 1][which]
        stored = dense(tuple(1 if axis in repeated else length for axis, length in enumerate(shape)))
        return tuple(0 if axis in repeated else stride for axis, stride in enumerate(stored))

    return strides


def _on_size_1(shape: Shape, stride: int) -> Shape:
    return tuple(stride if length == 1 else usual for length, usual in zip(shape, dense(shape)))


_STRIDES: dict[str, Callable[[Shape], Shape]] = {
    "every_other": lambda shape: tuple(2 * stride for stride in dense(shape)),
    "window": lambda shape: dense(tuple(length + 1 for length in shape)),
    "column_major": lambda shape: dense(shape[::-1])[::-1],
    "transposed": _transposed,
    "channels_last": _channels_last,
    "broadcast_first": _broadcast(slice(0, 1)),
    "broadcast_second": _broadcast(slice(1, 2)),
    "broadcast_last": _broadcast(slice(-1, None)),
    "size1_zero": lambda shape: _on_size_1(shape, 0),
    "size1_one": lambda shape: _on_size_1(shape, 1),
    "size1_large": lambda shape: _on_size_1(shape, 2 * math.prod(shape) + 7),
    "unaligned": dense,
}
VIEWS = tuple(_STRIDES)


def _named_view(name: str, shape: Shape) -> View:
    strides = _STRIDES[name](shape)
    offsets = {"every_other": 1, "window": sum(strides), "unaligned": 1}
    return View(name, strides, offsets.get(name, 0))


def first_plain_view(case: Case) -> int:
    """`+strided` alone gives the inputs the first three views in turn, from this one. It counts from 1."""
    return 1 + zlib.crc32(case.id.encode()) % 3


def views_of(case: Case) -> dict[str, View]:
    """The inputs that the kernel gets as views. Raises InvalidCase for a view that the case cannot have."""
    if "+strided" not in case.data:
        return {}
    if "strided" in case.modifiers:
        require(len(case.arguments("strided")) == 1, "+strided alone picks every view, so no other can be named")
        turns = enumerate(case.inputs.items(), first_plain_view(case) - 1)
        return {
            name: _named_view(VIEWS[turn % 3], item.kernel_shape)
            for turn, (name, item) in turns
            if item.shape and name not in case.packed
        }
    views: dict[str, View] = {}
    for view_name, *named in case.arguments("strided"):
        found = _views_for(case, view_name, named)
        for name in found.keys() & views.keys():
            raise InvalidCase(f"two views are given for {name}")
        views |= found
    return views


def _views_for(case: Case, view_name: str, named: list[str]) -> Mapping[str, View]:
    """One view, for the input that is named, or else for each one that can have it."""
    require(len(named) < 2, "a view is written +strided.VIEW or +strided.VIEW.INPUT")
    for name in set(named) - case.inputs.keys():
        raise InvalidCase(unknown("input", name, case.inputs))
    if _SPELT_OUT.fullmatch(view_name):
        require(named, f"strides are for one input: write +strided.{view_name}.INPUT")
        views = {name: _spelt_out(view_name, case.inputs[name]) for name in named}
    elif view_name in VIEWS:
        views = {name: _named_view(view_name, case.inputs[name].kernel_shape) for name in named or case.inputs}
    else:
        raise InvalidCase(unknown("view", view_name, VIEWS))
    problems = {name: _problem(case, name, view) for name, view in views.items()}
    usable = {name: view for name, view in views.items() if problems[name] is None}
    require(usable, f"the view {view_name} does not fit: {'; '.join(filter(None, problems.values())) or 'no input'}")
    return usable


def _problem(case: Case, name: str, view: View) -> str | None:
    shape = case.inputs[name].kernel_shape
    repeated = view.repeats_along(shape)
    if 0 in shape:
        return f"{name} has no elements"
    if name in case.packed:
        return f"{name} is packed, and so contiguous"
    if view.name in VIEWS and view.strides == dense(shape) and view.name != "unaligned":
        return f"it changes nothing for {name}, which is {shape_text(shape)}"
    if [name] in case.arguments("in_place"):
        return f"{name} is also the output, which is contiguous"
    if repeated and name in case.captures:
        return f"a stride of 0 would change the values of {name}, which come from a file"
    holds_records = name in (*_RECORDS, *_PLACES) or (name == "indices" and case.op in ("gather_nd", "scatter"))
    if holds_records and len(shape) - 1 in repeated:
        return f"the values along the last axis of {name} must differ"
    return None


def _spelt_out(text: str, tensor: Tensor) -> View:
    """Strides are written in the order of the case's shapes, channel-first."""
    strides, shape = tuple(map(int, text.split("x"))), tensor.shape
    require(len(strides) == len(shape), f"the strides {text} need one number for each axis of {shape_text(shape)}")
    span = 1
    for stride, length in sorted(zip(strides, shape)):
        if stride and length > 1:
            require(stride >= span, f"with the strides {text}, the axes of {shape_text(shape)} would overlap")
            span += stride * (length - 1)
    require(span - math.prod(shape) <= _MOST_GAPS, f"the strides {text} leave over {_MOST_GAPS:,} elements of gaps")
    return View(text, channels_last_shape(strides) if tensor.moved else strides)
