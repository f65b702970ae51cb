"""Foresee what a build will need."""
