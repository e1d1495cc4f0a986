import os
import stat

import pytest

from tallies import InputError
from tallies.io.atomic import atomic_write


def write(path, content=b"new", then=None):
    with atomic_write(path) as file:
        file.write(content)
        if then:
            raise then


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.csv"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write(path, then=KeyboardInterrupt)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "plain").touch()
    write(tmp_path / "ours")
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "private"
    path.touch(mode=0o600)
    write(path)
    assert path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").touch()
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_a_redirected_stream_is_added_to(tmp_path):
    (tmp_path / "log").write_bytes(b"old ")
    with (tmp_path / "log").open("ab") as log:
        write(f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_bytes() == b"old new"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing/file", "no folder"), (".", "is a folder"), ("x" * 300, "too long")],
    ids=["no folder", "a folder", "a long name"],
)
def test_a_place_that_cannot_be_written_is_explained(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write(tmp_path / name)
