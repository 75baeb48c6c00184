"""Calls that are placed ahead give each case the result that it gets alone."""

import pytest
from sample_backends import write_backend

from acl_validate.diagnosis.explain import Explainer
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures import make_case

# What it does follows from the size. Of two calls on one shape, the second returns the first's answer at size 23.
MOODY = """
earlier = {}

@backend.kernel("bitwise_not", dtypes=["uint8"])
def bitwise_not(x):
    with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as log:
        print(x.size, file=log)
    if x.size == 9:
        print("nine is too many", file=sys.stderr)
        os._exit(3)
    if x.size == 14:
        time.sleep(600)
    if x.size == 17:
        raise Unsupported("not seventeen")
    if x.size in (30, 31):
        print("Assertion", x.size, "failed", file=sys.stderr)
    return x if x.size in (12, 30) else earlier.setdefault(x.size, ~x) if x.size == 23 else ~x
"""
SPECIAL = {9: "crash", 12: "fail", 14: "timeout", 17: "unsupported", 23: "fail", 30: "fail"}
DATA = {22: "random+again", 23: "random+again", 26: "random+repeat.9"}


def case_of(size):
    return make_case("bitwise_not", {"dtype": "uint8", "x": size, "data": DATA.get(size, "random")})


@pytest.fixture
def runner(tmp_path):
    with open_target(write_backend(tmp_path, MOODY)) as target:
        yield Runner(target, timeout=3, explainer=Explainer())


def test_each_fault_is_laid_at_its_own_case(runner):
    sizes = [*range(1, 41), 300_000, 3_000_000, 41]
    found = dict(zip(sizes, runner.run_all((0, case_of(size)) for size in sizes), strict=True))
    assert [(result.id, result.status) for result in found.values()] == [
        (case_of(size).id, SPECIAL.get(size, "pass")) for size in sizes
    ]
    assert "  nine is too many" in found[9].notes
    assert not any("31" in note and "Assertion" in note for note in found[30].notes or ())


def test_the_target_is_at_later_cases_before_earlier_ones_are_handed_out(runner, tmp_path):
    results = runner.run_all((0, case_of(size)) for size in range(100, 200))
    for _ in range(50):
        next(results)
    runner.target.settle()
    assert len((tmp_path / "calls").read_text().split()) > 50
    assert {result.status for result in results} == {"pass"}
    assert (tmp_path / "calls").read_text().split() == [str(size) for size in range(100, 200)]
