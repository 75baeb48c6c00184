import tempfile

import pytest


@pytest.fixture(autouse=True)
def leave_nothing_behind(own_operators, tmp_path, monkeypatch):
    """A failed check keeps its folder, and adds to the session's closing table."""
    monkeypatch.setattr("acl_validate.core.session.configs", [])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
