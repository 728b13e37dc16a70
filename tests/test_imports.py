"""What importing voxprior does, in a fresh interpreter."""

import os
import subprocess
import sys

import pytest

from tests.audio import ROOT

WATCH_FOR_THE_RUNTIME = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
"""


def python(code, **variables):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    words = [sys.executable, "-c", code]
    return subprocess.check_output(words, env=outside | variables, cwd=ROOT, text=True).split()


@pytest.mark.parametrize(
    "module", ["voxprior.library", "voxprior_worker.app", "voxprior.library.running"]
)
def test_telemetry_is_off_before_onnx_runtime_is_imported(module):
    assert set(python(f"{WATCH_FOR_THE_RUNTIME}\nimport {module}")) == {"1"}


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("voxprior_service.app", {"numba", "onnxruntime", "scipy"}),
        ("voxprior_cli.main", {"numpy", "httpx", "redis"}),
        ("voxprior_cli.client", {"numpy", "redis", "typer"}),
    ],
)
def test_the_light_parts_stay_light(module, heavy):
    loaded = python(f"import sys, {module}; print(*sys.modules)")
    assert (module in loaded, heavy.intersection(loaded)) == (True, set())


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Root may write anywhere, so files stand where numba would make its folders."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "smoothing.py").symlink_to(ROOT / "core/voxprior/dsp/smoothing.py")
    code = "import numpy, smoothing; print(smoothing.moving_mean(numpy.ones((3, 1)), 1).sum())"
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    assert python(code, PYTHONPATH=str(tmp_path), **home) == ["3.0"]
