"""The methods: no Qt, no camera, no printing to the terminal."""

import os

# Both libraries report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Foolbox imports GitPython, which otherwise refuses to load where git is not installed.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
# torch's idle threads spin by default, which takes the cores from the gradient workers and the live view.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
