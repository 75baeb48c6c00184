"""scripts/carry_over.py: a run that is resumed after an edit of its known failures ends as a fresh one does."""

import runpy
from pathlib import Path

from sample_backends import results

from acl_validate.runner.known import read_known

carry_over = runpy.run_path(str(Path(__file__).parents[2] / "scripts/carry_over.py"))["carry_over"]

BACKEND = """
import numpy as np
from acl_validate import Backend

backend = Backend("mine")
backend.kernel("abs", dtypes=["int8"])(lambda x: np.abs(x) + np.int8(x.size == 1))
backend.kernel("neg", dtypes=["int8"])(lambda x: -x + np.int8(x.size == 1))
"""


def entry(op):
    return f'[[known]]\nop = "{op}"\nstatus = "fail"\nreason = "One too high."\nwhen = "prod(x) < 4"\n'


def test_only_the_edited_operator_runs_again(cli, tmp_path):
    (tmp_path / "mine.py").write_text(BACKEND)
    known = tmp_path / "known.toml"
    command = ("run", "--backend", "mine.py", "--known", "known.toml", "--out")
    known.write_text("format = 1\n" + entry("neg"))
    assert cli(*command, "resumed").returncode == 1

    known.write_text("format = 1\n" + entry("abs") + entry("neg"))
    assert carry_over(tmp_path / "resumed", read_known(known)) == {"abs"}
    assert {row["op"] for row in results(tmp_path / "resumed")} == {"neg"}
    assert cli(*command, "resumed", "--resume").returncode == 0
    assert cli(*command, "fresh").returncode == 0

    def outcomes(folder):
        return {row["id"]: (row["status"], row.get("known"), row.get("covered")) for row in results(tmp_path / folder)}

    assert outcomes("resumed") == outcomes("fresh")
    assert ("known", [1], None) in outcomes("fresh").values()
