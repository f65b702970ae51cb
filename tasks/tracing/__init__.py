"""Align a clip with its sources, frame by frame."""
