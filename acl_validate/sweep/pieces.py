"""The stock suite in pieces that can be dealt to shards and workers before any case has been drawn."""

import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES
from acl_validate.datasets.draw import Draw
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.suite import suite
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.sweep.selection import Selection

_PIECES_FOR_EACH = 16  # shard or worker; with so many, errors in the estimates mostly cancel
_DERIVED_DEARNESS = 10  # a derived bound runs the reference many times
_FIRST_LOOK = 32  # cases of each kernel that run before any kernel's others


class Piece(NamedTuple):
    """Of one kernel's cases in one dtype and layout, the slice [start:stop:step]."""

    kernel: int
    dtype: str
    layout: str
    expected: int  # about how many cases it has
    dearness: int  # the time of one, beside a usual case's
    start: int = 0
    stop: int | None = None
    step: int = 1

    @property
    def weight(self) -> int:
        return self.expected * self.dearness

    def cases(self, manifest: Manifest, selection: Selection) -> Iterator[Case]:
        kernel = manifest.kernels[self.kernel]
        whole = suite(kernel, selection.mode, [self.dtype], [self.layout], negative=selection.negative)
        return itertools.islice(whole, self.start, self.stop, self.step)

    def split(self, count: int) -> list["Piece"]:
        """Each part takes every `count`th case."""
        part = self._replace(expected=self.expected // count, step=self.step * count)
        return [part._replace(start=self.start + number * self.step) for number in range(count)]


def pieces_of(manifest: Manifest, selection: Selection) -> list[Piece]:
    """One for each selected kernel, dtype and layout."""
    pieces = []
    for position in selection.kernels(manifest):
        kernel = manifest.kernels[position]
        dearness = _DERIVED_DEARNESS if find_fixture(kernel.op).bound == "derived" else 1
        for dtype in (dtype for dtype in kernel.signature.dtypes if dtype in kernel.dtypes):
            for layout in kernel.runs_in():
                if dtype in (selection.dtype or [dtype]) and layout in (selection.layout or [layout]):
                    expected = _expected(kernel, dtype, layout, selection.mode)
                    pieces.append(Piece(position, dtype, layout, expected, dearness))
    return pieces


def _expected(kernel: Declaration, dtype: str, layout: str, mode: str) -> int:
    """Fitted to ONNX Runtime's suite, where it is mostly within a tenth. Only balance and the progress bar need it."""
    fixture = find_fixture(kernel.op)
    alike = (other for other in kernel.signature.dtypes if DTYPES[other].kind == DTYPES[dtype].kind)
    leads = dtype == next(other for other in alike if other in kernel.dtypes)
    design = fixture.rows if leads else fixture.rows * 35 // 100
    if leads and fixture.grid is not None:
        draw = Draw(kernel, dtype, layout, "precommit", "")
        for _ in fixture.grid(draw):
            design += 1
            draw.start_row()  # or each choice is weighed against those of all the rows before it
    real_sizes = 25 + fixture.rows // 6 + (110 if fixture.fast_paths else 0)
    calls = 40 * (kernel.strided + bool(kernel.in_place)) + 10 * kernel.empty
    return design * (1 if mode == "precommit" else 3) + real_sizes + calls


def share_of(pieces: Sequence[Piece], shard: Sequence[int]) -> list[Piece]:
    """Shard I of N. The heaviest pieces are dealt first, to the shards that have least, so all work out one split."""
    mine, loads = shard[0] - 1, [0] * shard[1]
    share, total = [], sum(piece.weight for piece in pieces)
    for piece in sorted(pieces, key=lambda piece: -piece.weight):
        parts = piece.split(_parts_for(piece, total, len(loads)))
        for lightest, part in zip(sorted(range(len(loads)), key=loads.__getitem__), parts):
            loads[lightest] += max(part.weight, 1)
            if lightest == mine:
                share.append(part)
    return sorted(share, key=lambda piece: piece.kernel)


def for_workers(pieces: Sequence[Piece], workers: int) -> list[Piece]:
    """The same cases, with no piece so heavy that the other workers would wait for it."""
    total = sum(piece.weight for piece in pieces)
    return [part for piece in pieces for part in piece.split(_parts_for(piece, total, workers, each=4))]


def _parts_for(piece: Piece, total: int, takers: int, each: int = _PIECES_FOR_EACH) -> int:
    """Whoever takes a part draws the whole piece, so pieces are split no more than they must be."""
    if piece.dearness > 1:  # its weight is the least certain, and drawing is the least of its cost
        return takers
    return max(min(takers, -(-piece.weight * takers * each // max(total, 1))), 1)


def likeliest_first(pieces: Iterable[Piece], failed_before: Container[tuple[int, str, str]]) -> list[Piece]:
    """Those that failed in the last run; then a first look at each kernel, since a broken one fails nearly any case;
    then the rest. Larger pieces lead, since operators with many options have the most bugs."""
    again, first_looks, rest = [], {}, []
    for piece in sorted(pieces, key=lambda piece: (piece.dearness, -piece.expected)):
        if piece[:3] in failed_before:
            again.append(piece)
        elif piece.kernel in first_looks:
            rest.append(piece)
        else:
            end, seen = piece.start + _FIRST_LOOK * piece.step, min(_FIRST_LOOK, piece.expected)
            first_looks[piece.kernel] = piece._replace(stop=end, expected=seen)
            rest.append(piece._replace(start=end, expected=piece.expected - seen))
    return [*again, *first_looks.values(), *sorted(rest, key=lambda piece: -piece.weight)]
