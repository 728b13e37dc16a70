"""Measurements. Not installed: run `python -m benchmarks CORPUS` from a checkout."""

import voxprior  # noqa: F401  It turns telemetry off before a peer imports ONNX Runtime.
