"""Measurements behind the figures in `docs/results.md`. Run each as `python -m benchmarks.NAME`."""

import os

# Foolprint stops torch's threads from spinning. The baselines are quicker with torch's own default.
if "OMP_WAIT_POLICY" not in os.environ:
    import core  # noqa: F401

    del os.environ["OMP_WAIT_POLICY"]
