import os
import stat

import pytest

from derivo import DataError
from derivo.files import write_atomically


def test_a_link_and_the_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_atomically(link, "né\n")
    assert link.is_symlink()
    assert real.read_bytes() == b"n\xc3\xa9\n"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DataError, match=r"Cannot write .*model: No space"):
        write_atomically(tmp_path / "model", b"new")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"model": "old"}
