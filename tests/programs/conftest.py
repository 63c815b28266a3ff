import os
import sys

import psutil
import pytest


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test works in an empty folder, and must leave no scratch file, and no process but the
    one that launches guards.
    """
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    before = set(psutil.Process().children(recursive=True))
    yield
    left = set(psutil.Process().children(recursive=True)) - before
    assert len(left) <= 1
    assert all("programs.launcher" in each.cmdline()[2] for each in left)
    assert all(each.ppid() == os.getpid() for each in left)
    assert not list(scratch.glob("derivo-*"))
