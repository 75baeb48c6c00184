"""What a run ends with unless it is asked for more."""

from run_folders import command, result, write_run

from acl_validate.reporting import screen, table
from acl_validate.reporting.summary import Summary

OPS = [f"op{number}" for number in range(120)]
FAMILIES = {op: f"family_number{number % 30}" for number, op in enumerate(OPS)}
KERNELS = [{"op": op, "dtypes": ["float32", "int32"]} for op in OPS]


def large_run(folder, *more):
    """The first 20 operators have known failures, and the first 15 nothing else."""
    known = [{"op": [op], "reason": "a long reason " * 20, "source": f"{op}.toml"} for op in OPS[:25]]
    results = [result(size, op=op, dtype=dtype) for op in OPS[15:] for dtype in ("float32", "int32") for size in (1, 2)]
    results += [result(3, "known", op=op, known=[position]) for position, op in enumerate(OPS[:20])]
    backend = {"name": "mine", "kernels": KERNELS, "settings": {"optimisations": "all"}}
    fields = {"known": known, "families": FAMILIES, "catalog": dict.fromkeys([*OPS, "conv"], ()), "backend": backend}
    return Summary.of([write_run(folder, [*results, *more], **fields)])


def test_a_large_passing_run_fits_a_screen_and_hides_nothing(tmp_path):
    summary = large_run(tmp_path / "a")
    text = screen.render(summary)
    assert text.count("\n") < 24
    assert max(map(len, text.split("\n"))) <= 100
    assert all(family in text for family in FAMILIES.values())
    for said in (
        "with optimisations: all",
        "Kernels not validated (15): op0 (float32); op1 (float32)",
        "Stale known failures, which matched nothing (5): op20",
        "Known failures: 20 cases, under 20 entries",
        "no kernel for 1 of 121 operators",
    ):
        assert said in text
    assert "a long reason" in table.render(summary)


def test_new_failures_lead(tmp_path):
    summary = large_run(tmp_path / "a", result(9, "fail", op="op50", message="off by one"))
    for text in (screen.render(summary), table.render(summary)):
        assert text.split("\n\n")[1].startswith("FAIL  op50 float32")


def test_two_set_ups_of_one_backend_are_told_apart(tmp_path, capsys):
    graphs = [result(size, diagnosis={"rewritten_as": nodes}) for size, nodes in enumerate([[], ["Fused"], ["Fused"]])]
    folders = [
        write_run(tmp_path / level, graphs, backend={"name": "mine", "settings": {"level": level, "opset": "21"}})
        for level in ("all", "none")
    ]
    assert "graphs: the runtime rewrote 2 of 3" in command(capsys, "report", folders[0])[1]
    assert "mixed backends" in command(capsys, "report", *folders)[1]
    assert "mine (level: none)" in command(capsys, "report", "--compare", *folders)[1]
