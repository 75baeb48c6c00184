"""The usual ways to misread the inputs of a kernel on packed weights, each as the inputs that it would be right for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.unpacking import as_blocks, read_patterns, write_patterns
from acl_validate.signatures.formats import FORMATS
from acl_validate.signatures.formats.fields import Field
from acl_validate.signatures.formats.record import Format


class Misreading(NamedTuple):
    cause: str
    note: str
    inputs: Mapping[str, Array]


def misreadings(case: Case, inputs: Mapping[str, Array]) -> Iterator[Misreading]:
    """None unless the case has packed weights. Those that would change nothing are left out."""
    if "weights" not in case.packed or case.attrs.get("format") not in FORMATS or "+empty" in case.data:
        return
    format = FORMATS[case.attrs["format"]]
    block = format.block_length(case.attrs["block_size"], case.shapes["weights"][-1])
    of_products = (*_of_depth(block, inputs["a"]), *_of_activations(inputs["a"])) if "a" in inputs else ()
    for cause, note, changed in (*_of_codes(format, inputs), *_of_scales(format, inputs), *of_products):
        if any(array.tobytes() != inputs[name].tobytes() for name, array in changed.items()):
            yield Misreading(cause, f"the output matches {note}", {**inputs, **changed})


def _with_field(format: Format, weights: Array, field: Field, patterns: Array) -> dict[str, Array]:
    changed = weights.copy()
    write_patterns(as_blocks(changed, format.size), field, patterns)
    return {"weights": changed}


def _of_codes(format: Format, inputs: Mapping[str, Array]) -> Iterator[Misreading]:
    weights, numbers = inputs["weights"], format.codes.numbers
    blocks, (places, _, width) = as_blocks(weights, format.size), format.codes.pieces[0]
    codes = read_patterns(blocks, format.codes)
    if width == 4:
        swapped, in_bytes = blocks.copy(), sorted(set(places))
        swapped[..., in_bytes] = blocks[..., in_bytes] << 4 | blocks[..., in_bytes] >> 4
        note = "weights with the two halves of each byte swapped"
        yield Misreading("swapped nibbles", note, {"weights": swapped.reshape(weights.shape)})
        in_pairs = _with_field(format, weights, format.codes, codes[..., np.argsort(places, kind="stable")])
        yield Misreading("order of codes", "weights with the two codes of a byte taken for neighbours", in_pairs)
    flipped = _with_field(format, weights, format.codes, codes ^ (len(numbers.table) // 2))
    yield Misreading("sign of codes", "codes with their top bit flipped, as when signed and offset codes mix", flipped)


def _of_scales(format: Format, inputs: Mapping[str, Array]) -> Iterator[Misreading]:
    weights, field = inputs["weights"], format.scale if format.has_own_scales else None
    if field is None:
        scales = inputs["scales"]
    else:
        scales = field.numbers.table[read_patterns(as_blocks(weights, format.size), field)]
        scales = scales.reshape(*weights.shape[:-1], -1)

    def stored(changed: Array) -> dict[str, Array]:
        return (
            {"scales": changed}
            if field is None
            else _with_field(format, weights, field, field.numbers.nearest(changed))
        )

    places = np.arange(scales.shape[-1])
    for name, step in (("next", 1), ("previous", -1)):
        # A kernel that goes past the end of a row either stops there or comes round.
        for moved in (np.clip(places + step, 0, places[-1]), (places + step) % len(places)):
            yield Misreading("scale of another block", f"the scale of the {name} block", stored(scales[..., moved]))
    yield Misreading("scale of another block", "the first block's scale throughout", stored(scales[..., 0 * places]))
    yield Misreading("sign of scales", "scales without their signs", stored(np.abs(scales)))


def _of_depth(block: int, a: Array) -> Iterator[Misreading]:
    if start := (a.shape[-1] - 1) // block * block:
        shortened = a.copy()
        shortened[..., start:] = 0
        yield Misreading("lost block", "a sum without its last block", {"a": shortened})


def _of_activations(a: Array) -> Iterator[Misreading]:
    """This is no mistake, but it must be declared."""
    places, values = np.arange(a.shape[-1]), a.astype(np.float32)
    for name, block in (("int8/32", 32), ("int8/256", 256), ("int8/row", len(places))):
        largest = np.maximum.reduceat(np.abs(values), places[::block], axis=-1)[..., places // block]
        steps = largest / np.float32(127)
        codes = np.rint(values / np.where(steps > 0, steps, 1)).astype(np.float64)
        note = f'activations that were quantised; if that is meant, declare input_precision="{name}"'
        for kept in (steps, steps.astype(np.float16)):
            if not np.array_equal(codes * kept, values):
                yield Misreading("quantised activations", note, {"a": codes * kept})
