"""Start or join a Dask cluster, and run shards on it."""

DEFAULT_TIMEOUT = 120.0  # seconds without progress after which a decoder is taken to hang
