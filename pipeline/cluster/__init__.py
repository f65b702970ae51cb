"""Start or join a Dask cluster, and run shards on it."""
