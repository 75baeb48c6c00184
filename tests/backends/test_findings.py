"""Each bundled finding is documented, is tied to versions, and shows with its runtime alone."""

import re
import sys

import pytest
from bundled_findings import (
    ROOT,
    assert_it_shows,
    findings_of,
    has_avx2_without,
    known_folder,
    language_of,
    preamble_of,
)

from acl_validate.backends import catalog
from acl_validate.runner.known import KnownFailures, read_known

PINNED = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M))
PINNED |= {"acl": "24.11", "ggml": "0.12.0"}
DISTRIBUTIONS = {"paddle": "paddlepaddle", "litert": "ai-edge-litert", "opencv": "opencv-python-headless"}


def in_force(entry, version):
    return bool(KnownFailures([entry | {"platform": ["*"]}], version).entries)


@pytest.mark.parametrize("backend", catalog.bundled())
def test_each_entry_belongs_to_a_finding(backend):
    entries = [entry for file in known_folder(backend).rglob("*.toml") for entry in read_known(file)]
    assert [entry["source"] for entry in entries if "title" not in entry] == []


@pytest.mark.parametrize("backend", catalog.bundled())
def test_each_finding_has_a_source_and_a_reproducer(backend):
    findings = [finding for finding, _ in findings_of(backend)]
    assert len({finding.title for finding in findings}) == len(findings)
    for finding in findings:
        assert finding.source, finding.title
        assert "assert" in finding.reproducer or (finding.crashes and finding.reproducer), finding.title
        assert "acl_validate" not in preamble_of(backend) + finding.reproducer, finding.title


@pytest.mark.parametrize("backend", catalog.bundled())
def test_each_entry_is_for_a_bounded_range_with_the_pinned_version(backend):
    pinned = PINNED[DISTRIBUTIONS.get(backend, backend)]
    for entry in (entry for finding, _ in findings_of(backend) for entry in finding.entries):
        assert [in_force(entry, version) for version in ("0.0.1", pinned, "9999.0")] == [False, True, False], entry


@pytest.mark.parametrize(
    ("backend", "finding"),
    [
        pytest.param(backend, finding, id=f"{backend}-{finding.title}", marks=pytest.mark.runtime(backend))
        for backend in catalog.bundled()
        if language_of(backend) == "python"
        for finding, _ in findings_of(backend)
    ],
)
def test_the_finding_shows_with_the_runtime_alone(backend, finding, tmp_path):
    if finding.needs == "gpu" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    if finding.needs == "avx512" and has_avx2_without("avx512"):
        pytest.skip("it needs AVX-512")
    if finding.needs == "bf16" and has_avx2_without("avx512_bf16"):
        pytest.skip("it needs a processor with bfloat16 products")
    if finding.needs in ("no-vnni", "no-avx512") and not has_avx2_without(finding.needs.removeprefix("no-")):
        pytest.skip(f"it needs AVX2 and {finding.needs}")
    catalog.package(backend)  # switches the runtime's telemetry off, in the environment that the reproducer inherits
    (tmp_path / "reproducer.py").write_text(f"{preamble_of(backend)}\n{finding.reproducer}\n", encoding="utf-8")
    assert_it_shows(finding, [sys.executable, "reproducer.py"], tmp_path)
