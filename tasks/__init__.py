"""The computing: no Dask, and no knowledge of the index's files."""
