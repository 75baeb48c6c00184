"""A suite of more than a few pieces is drawn as it runs. However it is split, each case runs once."""

import json
from collections import Counter

import pytest
from run_folders import command
from sample_backends import results, statuses, write_backend

from acl_validate.fixtures.suite import unrestricted
from acl_validate.runner.targets import open_target
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.signatures.registry import find_signature
from acl_validate.sweep.pieces import for_workers, likeliest_first, pieces_of, share_of
from acl_validate.sweep.selection import Selection, is_affordable, stock_cases

# The second kernel is wrong on a few cases, until a file says that it has been mended.
TWO_KERNELS = """
backend.kernel("bitwise_not", dtypes=["int8", "uint8", "int16"])(lambda x: ~x)

@backend.kernel("logical_not", dtypes=["bool"])
def logical_not(x):
    return x.copy() if x.size % 7 == 0 and not os.path.exists("mended") else ~x
"""
MAX_COST = 3000


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_backend(tmp_path, TWO_KERNELS)
    return lambda *flags: command(capsys, "run", "--backend", "mine.py", "--max-cost", MAX_COST, *flags)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """The keys of the cases within MAX_COST, and the count of the others."""
    with open_target(write_backend(tmp_path_factory.mktemp("suite"), TWO_KERNELS)) as target:
        cases = [case for _, case in stock_cases(target.manifest, Selection())]
    keys = sorted((case.id, case.op) for case in cases if is_affordable(case, MAX_COST))
    return keys, len(cases) - len(keys)


def keys(*folders):
    return [(text, kernel) for text, kernel, _ in statuses(*folders)]


def header(folder):
    return json.loads((folder / "results.jsonl").read_text().partition("\n")[0])


def test_shards_hold_every_case_once_and_count_what_they_left_out(run, tmp_path, capsys, suite):
    folders = [tmp_path / index for index in "123"]
    for folder in folders:
        run("--shard", f"{folder.name}/3", "--out", folder, "--in-process")
    assert keys(*folders) == suite[0]
    assert [header(folder)["planned"] for folder in folders] == [len(results(folder)) for folder in folders]
    _, out, _ = command(capsys, "report", *folders)
    assert ("PROBLEM" in out, f"{suite[1]} cases left out by --max-cost" in out) == (False, True)


def test_a_stopped_run_is_unfinished_and_workers_resume_it(run, tmp_path, capsys, suite):
    run("--out", "out", "--maxfail", 1)
    assert "is unfinished" in command(capsys, "report", "out")[1]
    code, out, _ = run("--out", "out", "--resume", "-n", 2)
    assert (code, "PROBLEM" in out, keys(tmp_path / "out")) == (1, False, suite[0])
    assert header(tmp_path / "out")["planned"] == len(suite[0])


def test_last_failed_runs_the_failures_until_they_pass(run, tmp_path, suite):
    _, _, said = run("--out", "all")
    assert "found: FAIL  logical_not bool" in said
    failed = sorted((text, kernel) for text, kernel, status in statuses(tmp_path / "all") if status == "fail")
    assert run("--op", "bitwise_not", "--dtype", "int8")[0] == 0  # which says nothing about those
    (tmp_path / "mended").touch()
    assert (run("--last-failed", "--out", "again")[0], keys(tmp_path / "again")) == (0, failed)
    code, _, said = run("--last-failed", "--out", "after", "--in-process")
    assert (code, "no failure is remembered" in said, keys(tmp_path / "after")) == (0, True, suite[0])


@pytest.fixture(scope="module")
def pieces():
    kernels = [unrestricted(find_signature(op)) for op in ("abs", "add", "conv", "max_pool", "softmax", "tanh")]
    return pieces_of(Manifest("all", None, "cpu", "either", tuple(kernels)), Selection())


def positions(pieces):
    return Counter((*piece[:3], at) for piece in pieces for at in range(200)[piece.start : piece.stop : piece.step])


@pytest.mark.parametrize("count", [2, 7, 60])
def test_every_way_of_splitting_keeps_each_position_once(pieces, count):
    shares = [share_of(pieces, (index + 1, count)) for index in range(count)]
    lots = [lot for share in shares for lot in for_workers(likeliest_first(share, ()), 3)]
    assert positions(lots) == positions(pieces)
    weights = [sum(piece.weight for piece in share) for share in shares]
    assert max(weights) < 1.1 * min(weights)


def test_earlier_failures_lead_and_then_a_first_look_at_each_kernel(pieces):
    ordered = likeliest_first(pieces, {pieces[-1][:3]})
    assert ordered[0] == pieces[-1]
    assert sorted(piece.kernel for piece in ordered[1:7]) == list(range(6))
    assert all(piece.stop is not None for piece in ordered[1:7])
