"""Classifiers of vectors, whose models are plain arrays."""
