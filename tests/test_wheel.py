"""The built wheel works away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_an_installed_wheel_parses_a_sentence(tmp_path):
    # Its own cache, so that the model is trained from the corpus inside the wheel.
    # Unoptimised kernels compile sooner.
    variables = {**os.environ, "NUMBA_OPT": "0", "FSTSLU_CACHE": str(tmp_path / "cache")}
    variables.pop("PYTHONPATH", None)

    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", ROOT)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    home = tmp_path / "environment"
    venv.create(home)
    scripts = home / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", "--no-index", wheel)
    # Borrow the dependencies. A folder added this way has its own .pth files, the checkout's too, ignored.
    packages = run(scripts / "python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    borrowed = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    Path(packages, "dependencies.pth").write_text("\n".join(borrowed))

    assert Path(run(scripts / "python", "-c", "import fstslu; print(fstslu.__file__)")).is_relative_to(home)
    parse = json.loads(run(scripts / "fstslu", "parse", "a double room in Lyon for two nights"))
    assert parse["intent"] == "book_hotel"
    assert [(concept["name"], concept["value"]) for concept in parse["concepts"]] == [
        ("room_type", "double"),
        ("city", "Lyon"),
        ("nights", 2),
    ]
