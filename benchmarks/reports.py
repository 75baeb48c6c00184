"""`report` and `diff` on large runs, beside a program that only parses the same lines."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from timing import COMMAND, PYTHON, both_times, in_turns, run

_PARSE = "import json, sys\nfor name in sys.argv[1:]:\n    for line in open(name): json.loads(line)"


def _real_results(folder: Path) -> list[dict]:
    """The header and the results of a part of ONNX Runtime's suite, with its known failures."""
    command = [*COMMAND, "run", "--backend", "onnxruntime", "--shard", "1/40", "--max-cost", "30000", "--out", "real"]
    run(command, folder, codes=(0, 1))
    return list(map(json.loads, (folder / "real/results.jsonl").read_text().splitlines()))


def _write(folder: Path, real: list[dict], count: int, seed: int) -> None:
    """The real results again and again, under new ids, and with margins a little apart from another seed's."""
    (header, *rows), chance = real, random.Random(seed)
    folder.mkdir()
    with (folder / "results.jsonl").open("w") as stream:
        print(json.dumps(header | {"planned": count, "shard": None, "filtered": True}), file=stream)
        for number, row in zip(range(count), itertools.cycle(rows)):
            changes = {"id": f"{row['id']}{number}", "margin": row["margin"] and row["margin"] * chance.uniform(0.9, 1)}
            print(json.dumps(row | changes, separators=(",", ":")), file=stream)


def measure(folder: Path) -> Iterator[Figure]:
    real = _real_results(folder)
    for seed, (name, count) in enumerate({"million": 1_000_000, "old": 100_000, "new": 100_000}.items()):
        _write(folder / name, real, count, seed)
    for what, arguments, rounds in (
        ("report on a million results", ["report", "million"], 1),
        ("diff of 100,000 results", ["diff", "old", "new"], 3),
    ):
        parsing = [*PYTHON, "-c", _PARSE, *(f"{name}/results.jsonl" for name in arguments[1:])]
        ours, bare = in_turns([[*COMMAND, *arguments], parsing], folder, rounds, codes=(0, 1))
        yield from both_times(what, ours, "json.loads", bare, goal=2)
