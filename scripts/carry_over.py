"""Lets a stored run be resumed after its known failures were edited, by forgetting only what the edit can change."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from acl_validate.core import strict_json
from acl_validate.reporting.load import RESULTS, read_results
from acl_validate.runner.known import KnownFailures

Entry = dict[str, Any]


def _meaning(entry: Entry) -> str:
    """An entry that has only moved in its file is the same entry."""
    return json.dumps({key: value for key, value in entry.items() if key != "source"}, sort_keys=True)


def carry_over(folder: Path, entries: Sequence[Entry]) -> set[str]:
    """Puts `entries` in place of the run's, and drops the results of each operator whose entries differ.

    Returns those operators.
    """
    header, results = read_results(folder)
    in_force = KnownFailures(entries, header.backend.get("version")).entries
    before, now = list(map(_meaning, header.known)), list(map(_meaning, in_force))
    changed = {op for meaning in set(before) ^ set(now) for op in json.loads(meaning)["op"]}

    def renumbered(positions: list[int] | None) -> list[int] | None:
        return positions and sorted(now.index(before[position]) for position in positions)

    draft = folder / f"{RESULTS}.new"
    with draft.open("w", encoding="utf-8") as stream:
        print(strict_json.dumps(replace(header, known=in_force).to_json()), file=stream)
        for result in results:
            if result.op not in changed:
                result.known, result.covered = renumbered(result.known), renumbered(result.covered)
                print(strict_json.dumps(result.to_json()), file=stream)
    draft.replace(folder / RESULTS)
    return changed
