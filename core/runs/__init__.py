"""Saved runs: a folder with a JSON manifest and safetensors."""
