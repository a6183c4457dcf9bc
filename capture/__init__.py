"""Frames from cameras and videos, and classifying them as they come. No Qt."""
