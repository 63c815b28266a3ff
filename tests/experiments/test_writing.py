import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import derivo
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


@pytest.mark.parametrize("reason", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_the_later_writer_takes_over(tmp_path, monkeypatch, reason, assert_same):
    def unsupported(*arguments):
        raise OSError(reason, os.strerror(reason))

    def intrude(done, total):
        if done >= 1:
            derivo.resume(tmp_path, jobs=1)

    monkeypatch.setattr("fcntl.flock", unsupported)
    experiment = derivo.Experiment.of("quartic", runs=3, population=10, generations=2, seed=1)
    with pytest.raises(DataError, match="taken over"):
        experiment.run(tmp_path, jobs=1, progress=intrude)
    assert_same(derivo.load_results(tmp_path), experiment.run(jobs=1))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_behind_standard_output_is_a_message():
    with Path("/dev/full").open("w") as full:
        line = [sys.executable, "-m", "derivo", "--version"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr
