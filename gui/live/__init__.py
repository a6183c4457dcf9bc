"""The Live page: what the camera sees, and whether the classifier is fooled."""
