"""The Inspect page: what changed, and what the classifier makes of it."""
