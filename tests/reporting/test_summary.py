import json
import shlex
import subprocess
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from run_folders import HOSTILE, command, result, write_run

from acl_validate.core.errors import UsageError
from acl_validate.core.result import Finding
from acl_validate.reporting import html, junit, markdown, records, table
from acl_validate.reporting.failure import describe, repro_command
from acl_validate.reporting.load import read_results
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.verdict import Strictness


@pytest.mark.parametrize(
    ("statuses", "code"),
    [
        ("pass unsupported known unchecked", 0),
        *((f"pass {status}", 1) for status in ("fail", "crash", "timeout", "error")),
        ("pass fail internal", 3),
        ("unsupported unchecked", 5),
        ("", 5),
    ],
)
def test_exit_codes(tmp_path, capsys, statuses, code):
    folder = write_run(tmp_path / "a", [result(i, status) for i, status in enumerate(statuses.split())])
    for form in ("table", "markdown", "junit", "html", "csv", "json"):
        assert command(capsys, "report", folder, "--format", form)[0] == code


def test_a_cut_last_line_leaves_an_unfinished_run(tmp_path):
    path = write_run(tmp_path / "a", [result(1), result(2)]) / "results.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    summary = Summary.of([path.parent])
    assert summary.counts == {"pass": 1}
    assert summary.problems == [f"{path.parent} is unfinished: 1 of 2 cases"]
    assert summary.exit_code() == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2', "format 2, newer"),
        ('"seed":0', '"seed":"0"', "line 1 is damaged: `seed`"),
        ('"status":"pass"', '"status":"fine"', "line 2 is damaged: `status`"),
        ('"margin":null', '"margin":NaN', "line 2 is damaged"),
        ('"message"', '"mess', "line 2 is damaged"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    path = write_run(tmp_path / "a", [result(1), result(2)]) / "results.jsonl"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(UsageError, match=message):
        list(read_results(path.parent)[1])


def test_a_missing_folder_is_bad_usage(tmp_path, capsys):
    code, _, error = command(capsys, "report", tmp_path / "nowhere")
    assert code == 2
    assert "nowhere: results.jsonl is missing" in error


@given(st.data())
def test_damaged_results_are_reported_or_refused(tmp_path_factory, data):
    failure = result(2, "fail", notes=["n"], heatmap={"cells": [[1]]}, known=[0], attrs={"pads": [[0, 1]]})
    entry = {"op": ["add"], "reason": "r", "source": "s"}
    folder = write_run(tmp_path_factory.mktemp("run") / "a", [result(1, margin=0.5), failure], known=[entry])
    lines = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    line = data.draw(st.sampled_from(lines))
    odd = [None, "", -1, 1.5, [], [[]], [None], {}, {"cells": 1}, {"name": "x", "kernels": [{}]}, [0, 0], True]
    line[data.draw(st.sampled_from(sorted(line)))] = data.draw(st.sampled_from(odd))
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    try:
        summary = Summary.of([folder])
    except UsageError as error:
        assert "results.jsonl, line" in str(error)
    else:
        for draw in (table.render, markdown.render, junit.generate, records.generate_csv, records.generate_json):
            assert "".join(draw(summary))
        assert "heatmap" not in line or "".join(html.generate(summary))


def shard(tmp_path, index, name=None, **fields):
    return write_run(tmp_path / (name or f"s{index}"), [result(index)], **{"shard": [index, 3]} | fields)


def test_shards_merge_and_a_missing_one_is_named(tmp_path, capsys):
    folders = [shard(tmp_path, index) for index in (1, 2, 3)]
    assert Summary.of(folders).counts == {"pass": 3}
    assert command(capsys, "report", tmp_path)[0] == 0
    assert Summary.of(folders[::2]).problems == ["shard 2/3 is missing"]
    assert Summary.of(folders[:1], lone_shard=True).exit_code() == 0
    repeated = Summary.of([*folders, shard(tmp_path, 2, "again")])
    assert repeated.counts == {"pass": 3}
    assert "is repeated in" in repeated.problems[0]


@pytest.mark.parametrize(
    ("fields", "mix"),
    [
        ({"seed": 7}, "seeds: 0 in"),
        ({"backend": {"name": "other"}}, "backends"),
        ({"backend": {"name": "mine", "version": "2"}}, "backends"),
        ({"selection": {"mode": "nightly"}}, "selections"),
        ({"plan": "q"}, "plans"),
        ({"shard": [3, 4]}, "shard counts"),
    ],
)
def test_mixed_shards_are_never_green(tmp_path, fields, mix):
    summary = Summary.of([shard(tmp_path, 1), shard(tmp_path, 2), shard(tmp_path, 3, **fields)])
    assert [problem[: len(mix) + 6] for problem in summary.problems] == [f"mixed {mix}"]
    assert summary.exit_code() == 1


def test_stale_entries_need_a_whole_unfiltered_run(tmp_path):
    known = [{"op": ["add"], "source": name, "reason": "why"} for name in ("used", "idle", "negative")]
    known[2]["data"] = ["*invalid*"]

    def stale(name, **fields):
        folder = write_run(tmp_path / name, [result(1, "known", known=[0])], known=known, **fields)
        summary = Summary.of([folder], lone_shard=True, strictness=Strictness(strict_known=True))
        assert summary.exit_code() == bool(summary.stale or summary.problems)
        return [entry.source for entry in summary.stale]

    assert stale("whole") == ["idle"]
    assert stale("negative", selection={"negative": True}) == ["idle", "negative"]
    assert stale("filtered", filtered=True) == stale("cut", planned=2) == stale("shard", shard=[1, 2]) == []


def test_many_failures_read_as_few_findings(tmp_path):
    main = [result(i, "fail", dtype=("float32", "int32")[i % 2], cause="edge", attrs={"k": 3}) for i in range(10, 410)]
    second = [result(i, "fail", cause="nan", attrs={"k": i % 2}) for i in range(500, 590)]
    strays = [result(i, "fail", cause=f"odd {i}", attrs={"k": 3}) for i in range(5, 10)]
    shrunk = result(1, "fail", message="1 of 1 wrong", values="x = [1]", repeatable=False)
    results = [*main, *second, *strays, result(600, "crash", attrs={"k": 1})]
    summary = Summary.of([write_run(tmp_path / "a", results, [Finding(main[7].id, shrunk)])])
    assert [(group.count, group.smallest.size) for group in summary.groups] == [(405, 5), (90, 500), (1, 600)]
    assert summary.groups[0].common == {"k": 3}
    expected = """\
FAIL  add float32 NCHW  x=1
      1 of 1 wrong
      not repeatable: it passed in a fresh process, so earlier calls or timing play a part
      shrunk from x=17; 404 more cases fail this way
      all 405 have k=3
      in float32, int32
        x = [1]
      acl-validate repro add:float32:NCHW:x=1:data=random --backend 'my backend.py'
"""
    assert expected in table.render(summary)


def test_a_case_that_kept_its_shape_says_what_else_was_shrunk(tmp_path):
    origin = result(1, "fail", attrs={"k": 3})
    summary = Summary.of([write_run(tmp_path / "a", [origin], [Finding(origin.id, result(1, "fail"))])])
    assert "shrunk from k=3\n" in table.render(summary)


@pytest.mark.parametrize("name", ["add", "fast path", "it's $(id) `id`; *", "a\nb\x1b[0m'é"])
def test_a_shell_reads_the_repro_command_back(name):
    line = repro_command(result(1, "fail", kernel=name), ["--backend", "a b.py"])
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {line}"], capture_output=True, text=True).stdout
    assert words.split("\0")[3:-1] == ["--backend", "a b.py", *([] if name == "add" else ["--kernel", name])]
    assert line.isprintable()


def test_a_heat_map_comes_from_a_case_with_room_for_a_pattern(tmp_path):
    shapes = [[1, 1], [1, 500], [30, 30], [60, 60], [1000, 1000]]
    results = [result(height * width, "fail", shapes={"x": [height, width]}) for height, width in shapes]
    (group,) = Summary.of([write_run(tmp_path / "a", results)]).groups
    assert (group.smallest.size, group.roomy.size) == (1, 900)


def test_a_kernel_named_like_a_flag_stays_a_value():
    assert shlex.split(repro_command(result(1, kernel="-O3"), []))[-1] == "--kernel=-O3"


def test_control_characters_never_reach_the_terminal():
    text = describe(result(1, "error", kernel=HOSTILE, message=HOSTILE, notes=[HOSTILE], label=HOSTILE), [])
    assert all(line.isprintable() and line.startswith(("ERROR", "      ")) for line in text.split("\n"))


def test_passing_cases_cost_only_their_hashes(tmp_path):
    def peak(count):
        folder = write_run(tmp_path / str(count), [result(i, message="m" * 200) for i in range(count)])
        tracemalloc.start()
        assert Summary.of([folder]).counts == {"pass": count}
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(6000) - peak(2000) < 4000 * 100


def test_passes_that_are_summed_as_they_are_read_lose_no_figure(tmp_path):
    known = [{"op": ["add"], "reason": "r", "source": "k.toml"}]
    results = [
        result(1, margin=0.25, unchecked=2, let_through=0.0),
        result(2, margin=0.75, let_through=0.01, covered=[0]),
        result(3, margin=0.5, unchecked=5, let_through=0.03, covered=[0]),
        result(4, margin=None, let_through=0.02, covered=[0]),
        result(5, "known", known=[0]),
    ]
    summary = Summary.of([write_run(tmp_path / "a", [*results, results[1]], known=known)])
    assert (summary.counts["pass"], summary.total.margin, summary.unchecked_elements) == (4, 0.75, 7)
    assert (summary.known[0].passing, summary.parts[0].repeated) == (3, 1)
    assert "3 of 4 passes needed it; the largest error let through is 3% of the value" in next(
        summary.shortcuts.lines()
    )
