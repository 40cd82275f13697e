"""Measurements, as ratios from one run. `python -m benchmarks` runs them all."""
