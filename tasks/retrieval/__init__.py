"""Invert features, then match, score and verify queries against them."""
