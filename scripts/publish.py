"""Rewrites reports/published/ from a whole precommit run of each bundled backend.

Runs go to reports/runs/published/, and go on from where they stopped; delete that folder to start afresh.
Usage: publish.py [BACKEND]...
"""

import subprocess
import sys
from pathlib import Path

from acl_validate.backends import catalog

COMMAND = [sys.executable, "-m", "acl_validate"]
RUNS, PUBLISHED = Path("reports/runs/published"), Path("reports/published")


def main() -> int:
    PUBLISHED.mkdir(parents=True, exist_ok=True)
    codes = []
    for name in sys.argv[1:] or catalog.bundled():
        subprocess.run([*COMMAND, "run", "--backend", name, "-n", "auto", "--out", RUNS / name, "--resume"])
        codes.append(subprocess.run([*COMMAND, "report", RUNS / name, "--output", PUBLISHED / f"{name}.md"]).returncode)
    subprocess.run([*COMMAND, "report", "--compare", *sorted(RUNS.iterdir()), "--output", PUBLISHED / "comparison.md"])
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
