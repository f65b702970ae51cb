"""Train a classifier on labelled pictures, and label others."""
