"""Decode stills and video; find shots and keyframes."""
