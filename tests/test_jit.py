"""Kernels run where Numba finds no folder to cache them in, and where their cache is damaged."""

import errno
import importlib.util
import os
import sys
from types import ModuleType

import numba
import pytest

from fstslu import _jit as jit


def multiplier(folder, factor=2):
    (source := folder / "times.py").write_text(f"def times(x):\n    return {factor} * x\n")
    spec = importlib.util.spec_from_file_location("times", source)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.times


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_kernel_runs_where_neither_the_package_nor_home_is_writable(has_folder, tmp_path, monkeypatch):
    # Files stand in the way of the folders, since permissions do not stop root.
    (blocked := tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setenv("FSTSLU_CACHE", str(tmp_path / "cache" if has_folder else blocked))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(jit._CompileNotice, "outlook", "")

    assert jit.kernel(multiplier(tmp_path))(2) == 4
    assert any(tmp_path.rglob("*.nbc")) == has_folder
    assert ("FSTSLU_CACHE" in jit._CompileNotice.outlook) != has_folder
    assert not numba.config.CACHE_DIR


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder for a kernel's source and its cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit._Cache, "has_warned", False)
    # Numba looks a cached kernel's module up by its name.
    monkeypatch.setitem(sys.modules, "times", ModuleType("times"))
    return tmp_path


DAMAGE = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed in part": lambda data: data[:200] + bytes(200) + data[400:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_kernel_is_compiled_and_cached_again(folder, files, damage):
    function = multiplier(folder)
    jit.kernel(function)(2)
    (path,) = folder.rglob(files)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    for hits in (0, 1):
        kernel = jit.kernel(function)
        assert kernel(2) == 4
        assert kernel.stats.cache_hits.total() == hits


def test_a_kernel_that_cannot_be_saved_runs_and_leaves_no_stale_one(folder, monkeypatch, capsys):
    def replace(draft, target, replace=os.replace):
        if str(target).endswith(".nbc"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(draft, target)

    jit.kernel(multiplier(folder))(2)
    function = multiplier(folder, 30)
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        kernel = jit.kernel(function)
        assert (kernel(2), kernel(0.5)) == (60, 15)
    (line,) = capsys.readouterr().err.splitlines()
    assert str(folder) in line and ".nbc: cannot write the file: No space left on device" in line
    assert jit.kernel(function)(2) == 60
