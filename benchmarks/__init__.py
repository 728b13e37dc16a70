"""Measurements. Not installed: run `python -m benchmarks CORPUS` from a checkout."""
