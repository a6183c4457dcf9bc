"""The methods: no Qt, no camera, no printing to the terminal."""

import os

# Both libraries report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
