"""Runners that follow docs/protocol.md, runners that do not, and damaged frames."""

import contextlib
import io
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acl_validate.backends import wire
from acl_validate.core.errors import UsageError
from acl_validate.runner.replies import interpret
from acl_validate.runner.targets import open_target
from acl_validate.signatures.kernels.manifest import Manifest

HERE = Path(__file__).parent
PAGE = (HERE.parents[2] / "docs/protocol.md").read_text()


def python(*arguments):
    return "exec:" + shlex.join([sys.executable, "-S", *map(str, arguments)])


def test_the_runner_on_the_page_passes(cli, tmp_path):
    (tmp_path / "small.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    done = cli("run", "--backend", python("small.py"), "--op", "logical_not")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manifest_on_the_page_is_valid():
    manifest = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.S)[1])
    assert manifest["protocol"] == wire.PROTOCOL
    assert Manifest.from_json(manifest).kernels[0].op == "add"


@pytest.mark.runtime("perl")
def test_a_runner_in_another_language(run_case):
    with open_target("exec:" + shlex.join(["perl", str(HERE / "runner.pl")])) as target:
        for shape in ("scalar", "3x5", "70000"):
            assert run_case(target, "maximum", dtype="int16", x=shape, y=shape).status == "pass"


@pytest.mark.parametrize(
    ("way", "status", "message"),
    [
        ("dies", "crash", "exited with code 7"),
        ("aborts", "crash", "killed by SIGTERM"),
        ("stalls", "timeout", "no answer"),
        ("noise", "crash", "noise in place of a frame: 'hello"),
        ("noise_after", "crash", "noise after its answer: 'bye"),
        ("short", "crash", "a short frame (1 bytes missing), and exited with code 7"),
        ("short_and_stalls", "timeout", "after a short frame"),
        ("short_payload", "crash", "a short frame"),
        ("long_payload", "crash", "an oversized frame"),
        ("oversized", "crash", "an oversized frame"),
        ("not_json", "crash", "not JSON"),
        ("unknown_type", "crash", "unknown type 'answer'"),
        ("exiting", "error", "giving up"),
    ],
)
def test_misbehaviour_costs_one_case(run_case, way, status, message):
    with open_target(python(HERE / "unruly.py", way)) as target:
        assert run_case(target, "logical_not", dtype="uint8", x="2").status == "pass"
        result = run_case(target, "logical_not", dtype="uint8", x="3", timeout=1 if status == "timeout" else 60)
        assert run_case(target, "logical_not", dtype="uint8", x="4").status == "pass"
    assert result.status == status and message in result.message
    assert any("some trouble" in note for note in result.notes)


def sends(header):
    return python("-c", f"import os; os.write(1, {wire.encode(header)!r})")


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        ("exec:", "needs a command"),
        ("exec:'open", "cannot read the command"),
        ("exec:./absent", "cannot start: ./absent: No such file"),
        (python("-c", "import sys; sys.exit('no licence')"), "exited with code 1; its standard error ends: no licence"),
        (python("-c", "print('usage: tool FILE')"), "noise in place of a frame: 'usage: tool FILE"),
        (sends({"type": "manifest", "protocol": 2}), "sent protocol 2, but this version speaks protocol 1"),
        (sends({"type": "result"}), "sent no manifest"),
        (sends({"type": "error", "message": "no device"}), "no device"),
        ("./libabsent.so", "does not exist"),
        ("mine.c", "is a source file"),
        (sys.executable, "for a program, use 'exec:"),
    ],
    ids=range(11),
)
def test_a_runner_that_cannot_start_is_explained(backend, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        open_target(backend)


def test_a_runner_that_cannot_start_ends_the_run(cli):
    done = cli("run", "--backend", python("-c", "import sys; sys.exit('no licence')"))
    assert done.returncode == 2 and "ends: no licence" in done.stderr and "Traceback" not in done.stderr


WANTED = [{"dtype": "float32", "shape": [2]}]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "x", "3x3", "float32", "NHWC", "rank", "kernel", "Ulp", "\ud800", 10**400, "1" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["dtype", "shape", "policy", "pads"]), inner)
    ),
    max_leaves=5,
)


def damaged(data, value):
    """The value with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 7)) == 7:
        return data.draw(VALUES)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    if data.draw(st.integers(0, 7)) == 7:
        del copy[key]
    else:
        copy[key] = damaged(data, value[key])
    return copy


def read_reply(frame):
    header, payload = wire.read_frame(io.BytesIO(frame).read, 16)
    return interpret(header, payload, WANTED)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_frame_is_a_protocol_error_or_a_sound_reply(data):
    header = {"type": "result", "outputs": WANTED, "runs": 1, "message": ""}
    if data.draw(st.booleans()):
        frame = wire.encode(damaged(data, header), [np.ones(2, np.float32)])
    else:
        frame = wire.encode(header, [np.ones(2, np.float32)])
        start = data.draw(st.integers(0, len(frame)))
        frame = frame[:start] + data.draw(st.binary(max_size=4)) + frame[start + data.draw(st.integers(0, 200)) :]
    with contextlib.suppress(wire.ProtocolError, EOFError):
        reply = read_reply(frame)
        assert reply.status is not None or [(a.dtype, a.shape) for a in reply.outputs] == [(np.float32, (2,))]


KERNEL = {
    "op": "max_pool",
    "name": "mine",
    "takes": ["x", "kernel", "stride", "pads", "rounding"],
    "dtypes": ["float32"],
    "layouts": ["NHWC"],
    "only": {"kernel": [[3, 3]], "pads": [[[0, 1], [0, 1]]], "rank": [4], "rounding": ["ceil"], "x_scale": [0.5]},
    "strided": True,
    "accumulate": "float32",
    "algorithm": "fft",
    "ulps": 1,
    "overread": 4,
    "nan": "ignore",
    "tolerance": {"policy": "Ulp", "limit": 2},
}


@settings(max_examples=600)
@given(st.data())
def test_a_damaged_manifest_is_a_usage_error_or_a_sound_manifest(data):
    fields = {"name": "mine", "version": "1", "target": "cpu", "nan": "either", "kernels": [damaged(data, KERNEL)]}
    if data.draw(st.integers(0, 4)) == 4:
        fields[data.draw(st.sampled_from(list(fields)))] = data.draw(VALUES)
    try:
        manifest = Manifest.from_json(fields)
    except UsageError as error:
        assert str(error)
    else:
        header, _ = wire.read_frame(io.BytesIO(wire.encode({"type": "manifest", **manifest.to_json()})).read)
        assert len(Manifest.from_json(header).kernels) == len(manifest.kernels)
