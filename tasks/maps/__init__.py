"""Reduce and group vectors: manifolds, clustering and regions."""
