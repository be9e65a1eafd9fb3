"""Kernels run where Numba finds no folder to cache them in."""

import importlib.util

import numba
import pytest

from fstslu import jit


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_kernel_runs_where_neither_the_package_nor_home_is_writable(has_folder, tmp_path, monkeypatch):
    # Files stand in the way of the folders, since permissions do not stop root.
    (blocked := tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setenv("FSTSLU_CACHE", str(tmp_path / "cache" if has_folder else blocked))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(jit._CompileNotice, "outlook", "")
    (source := tmp_path / "twice.py").write_text("def twice(x):\n    return 2 * x\n")
    spec = importlib.util.spec_from_file_location("twice", source)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))

    assert jit.kernel(module.twice)(2) == 4
    assert any(tmp_path.rglob("*.nbc")) == has_folder
    assert ("FSTSLU_CACHE" in jit._CompileNotice.outlook) != has_folder
    assert not numba.config.CACHE_DIR
