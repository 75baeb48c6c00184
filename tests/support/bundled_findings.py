"""The bundled backends' findings, as scripts/findings_pages.py reads them, and running their reproducers."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_SCRIPT = runpy.run_path(str(ROOT / "scripts/findings_pages.py"))
findings_of, known_folder, language_of, pages, preamble_of = (
    _SCRIPT[name] for name in ("findings_of", "known_folder", "language_of", "pages", "preamble_of")
)

_SECONDS, _SECONDS_FOR_A_HANG = 300, 30


def has_avx2_without(feature):
    features = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    return "avx2" in features and feature not in features


def assert_it_shows(finding, command, folder):
    """The reproducer's assertion holds; or where the finding says so, a signal ends its process or it hangs."""
    seconds = _SECONDS_FOR_A_HANG if finding.crashes else _SECONDS
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        if finding.crashes:
            return
        pytest.fail(f"the reproducer hangs:\n{finding.reproducer}")
    said = f"{finding.reproducer}\n{done.stdout[-1500:]}{done.stderr[-3000:]}"
    assert done.returncode < 0 if finding.crashes else done.returncode == 0, said
