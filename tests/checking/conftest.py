import tempfile

import pytest


@pytest.fixture(autouse=True)
def leave_nothing_behind(own_operators, tmp_path, monkeypatch):
    """A failed check keeps its folder."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
