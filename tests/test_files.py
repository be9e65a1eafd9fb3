import io
import os
import stat
import sys

import pytest

from fstslu._io import files
from fstslu._io.files import read_lines, read_text, write_atomically
from fstslu.errors import InputError


def test_lines_come_with_their_place_whatever_the_ending(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes("\ufeffé\r\n\rb\u2028c\nd".encode())
    lines = ["é", "", "b\u2028c", "d"]
    assert list(read_lines(path)) == [(f"{path}:{n}", line) for n, line in enumerate(lines, 1)]
    assert read_text(path) == "é\n\nb\u2028c\nd"


def test_bad_bytes_are_reported_on_their_own_line(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"one\ntwo\ncaf\xe9\n")
    with pytest.raises(InputError, match=r"a\.txt:3: not UTF-8"):
        read_text(path)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "Is a directory")])
def test_unreadable_file(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"cannot read the file: {cause}"):
        list(read_lines(tmp_path / name))


def test_line_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 5)
    (tmp_path / "a").write_text("12345\n123456\n")
    with pytest.raises(InputError, match="a:2: the line is longer than 5 characters"):
        read_text(tmp_path / "a")


def test_standard_input_stays_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("thé\n".encode()), encoding="ascii"))
    assert list(read_lines("-")) == [("<stdin>:1", "thé")]
    assert not sys.stdin.closed


def test_new_files_follow_the_umask_and_old_ones_keep_their_mode(tmp_path):
    (tmp_path / "old").touch(mode=0o600)
    previous = os.umask(0o027)
    try:
        for name in ("new", "old"):
            with write_atomically(tmp_path / name) as file:
                file.write(b"x")
    finally:
        os.umask(previous)
    written = {
        path.name: (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.iterdir()
    }
    assert written == {"new": (b"x", 0o640), "old": (b"x", 0o600)}


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space"), InputError)]
)
def test_failure_leaves_the_previous_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(raised), write_atomically(path) as file:
        file.write(b"new")
        raise failure
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_writing_follows_a_link(tmp_path):
    (tmp_path / "latest").symlink_to("v1")
    with write_atomically(tmp_path / "latest") as file:
        file.write(b"x")
    assert (tmp_path / "v1").read_bytes() == b"x"


@pytest.mark.parametrize("name", ["absent/model", "."])
def test_unwritable_path(tmp_path, name):
    with pytest.raises(InputError, match="cannot write the file"), write_atomically(tmp_path / name):
        pass
