"""The work of a run, in lots: batches of listed cases, or pieces of the stock suite that are yet to be drawn."""

import copyreg
import hashlib
import pickle
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

from acl_validate.core import strict_json
from acl_validate.core.case import Case
from acl_validate.core.dtypes import DType, find_dtype
from acl_validate.core.header import Gap, flags_without
from acl_validate.runner.runner import NO_KERNEL
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.sweep.pieces import Piece, likeliest_first, pieces_of, share_of
from acl_validate.sweep.selection import Selection, cost_of, is_affordable, stock_cases

Batch: TypeAlias = bytes  # compressed, so that 100,000 cases take little more memory than 10,000
Lot: TypeAlias = Batch | Piece

_CASE_COST = 20_000  # what any case costs, in the units of Signature.cost
_BATCH_COST = 100 * _CASE_COST
_FEW_PIECES = 3  # so few are drawn in a moment, and listed cases split more evenly
_SUITE_PACKAGES = ("signatures", "datasets", "fixtures", "graphs")

copyreg.pickle(DType, lambda dtype: (find_dtype, (dtype.name,)))  # types are compared by identity


def kernel_name(names: Sequence[str], position: int, op: str) -> str:
    return op if position == NO_KERNEL else names[position]


def unpack(batch: Batch) -> list[tuple[int, Case]]:
    """Each case with its kernel's position. Batches are made by this run's controller, and never stored."""
    entries: list[tuple[int, Case]] = pickle.loads(zlib.decompress(batch))
    return entries


def batches_of(entries: Iterable[tuple[int, Case, int]]) -> Iterator[Batch]:
    """From each kernel's position, case and cost."""
    rows: list[tuple[int, Case]] = []
    weight = 0
    for position, case, cost in entries:
        rows.append((position, case))
        weight += _CASE_COST + cost
        if weight >= _BATCH_COST:
            yield zlib.compress(pickle.dumps(rows), 1)
            rows, weight = [], 0
    if rows:
        yield zlib.compress(pickle.dumps(rows), 1)


@cache
def suite_digest() -> str:
    """Of the code that draws the stock suite. Shards and hosts draw their own cases, so they must agree on it."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(file for name in _SUITE_PACKAGES for file in (package / name).rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@dataclass
class Plan:
    """One shard's work. The counts are complete from the start, or if it is `lazy`, once every piece has been drawn."""

    lots: list[Lot] = field(default_factory=list)
    lazy: bool = False
    digest: str = ""  # of all shards together
    planned: int = 0  # in this shard, those already done included
    kinds: set[tuple[str, str, str]] = field(default_factory=set)  # each operator, dtype and layout in any shard
    idle: set[int] = field(default_factory=set)  # the positions of the kernels that have had no case so far
    too_costly: Counter[int] = field(default_factory=Counter)  # by kernel; in all shards, or if lazy in this one
    undrawn: int = 0  # pieces
    expected: int = 0  # about how many cases those have

    @classmethod
    def of_cases(
        cls,
        manifest: Manifest,
        entries: Iterable[tuple[int, Case]],
        shard: Sequence[int] | None = None,
        done: Container[tuple[str, str]] = (),
        max_cost: int | None = None,
    ) -> "Plan":
        """Each case goes to the shard with the least estimated cost so far, so every shard works out the same split."""
        plan, digest = cls(idle=set(range(len(manifest.kernels)))), hashlib.sha256()
        mine, loads = (shard[0] - 1, [0] * shard[1]) if shard else (0, [0])
        names = [kernel.name for kernel in manifest.kernels]

        def left_for_this_shard() -> Iterator[tuple[int, Case, int]]:
            for position, case in entries:
                name, cost = kernel_name(names, position, case.op), cost_of(case)
                if max_cost is not None and cost > max_cost:
                    plan.too_costly[position] += 1
                    continue
                digest.update(f"{case.id} {name}\n".encode(errors="replace"))
                plan.kinds.add((case.op, case.dtype, case.layout))
                plan.idle.discard(position)
                lightest = loads.index(min(loads))
                loads[lightest] += _CASE_COST + cost
                plan.planned += lightest == mine
                if lightest == mine and (case.id, name) not in done:
                    yield position, case, cost

        plan.lots = list(batches_of(left_for_this_shard()))
        plan.digest = digest.hexdigest()[:16]
        return plan

    @classmethod
    def of_stock(
        cls,
        manifest: Manifest,
        selection: Selection,
        shard: Sequence[int] | None = None,
        done: Container[tuple[str, str]] = (),
        max_cost: int | None = None,
        failed_before: Container[tuple[int, str, str]] = (),
    ) -> "Plan":
        """`failed_before` holds kernels' positions, each with a dtype and layout. They go first."""
        pieces = pieces_of(manifest, selection)
        if len(pieces) <= _FEW_PIECES and all(piece.dearness == 1 for piece in pieces):
            return cls.of_cases(manifest, stock_cases(manifest, selection), shard, done, max_cost)
        kernels = [manifest.kernels[position].to_json() for position in selection.kernels(manifest)]
        drawn_from = strict_json.dumps([suite_digest(), kernels, asdict(selection), max_cost])
        plan = cls(lazy=True, digest=hashlib.sha256(drawn_from.encode()).hexdigest()[:16])
        plan.kinds = {(manifest.kernels[piece.kernel].op, piece.dtype, piece.layout) for piece in pieces}
        plan.await_pieces(likeliest_first(share_of(pieces, shard) if shard else pieces, failed_before))
        return plan

    @property
    def pieces(self) -> list[Piece]:
        return [lot for lot in self.lots if isinstance(lot, Piece)]

    def await_pieces(self, pieces: Sequence[Piece]) -> None:
        self.lots, self.undrawn = list(pieces), len(pieces)
        self.idle, self.expected = {piece.kernel for piece in pieces}, sum(piece.expected for piece in pieces)

    def note_drawn(self, piece: Piece, cases: int, too_costly: int) -> None:
        self.undrawn -= 1
        self.expected -= piece.expected
        self.planned += cases
        self.too_costly[piece.kernel] += too_costly
        if cases:
            self.idle.discard(piece.kernel)

    def gaps(self, manifest: Manifest, selection: Selection, max_cost: int | None, *, stock: bool) -> list[Gap]:
        """What was selected, and has no case in any shard."""
        flags = flags_without(self.kinds, selection.op, selection.dtype, selection.layout)
        source = "is declared by a kernel" if stock else "is among your own"
        source += " and within --max-cost" if self.too_costly.total() and not self.lazy else ""
        gaps = [Gap(flag, f"no selected case of it {source}") for flag in flags]
        if stock and not self.undrawn:
            for position in (position for position in selection.kernels(manifest) if position in self.idle):
                # Another shard may have its cases.
                cases = (case for _, case in stock_cases(manifest, selection, [position]))
                if not (self.lazy and any(is_affordable(case, max_cost) for case in cases)):
                    limit = "--max-cost" if self.too_costly[position] else "what it declares"
                    gaps.append(Gap(f"kernel {manifest.kernels[position].name}", f"no stock case fits {limit}"))
        elif not stock and self.too_costly:
            gaps.append(Gap("--max-cost", f"it left out {self.too_costly.total():,} of your own cases"))
        return gaps
