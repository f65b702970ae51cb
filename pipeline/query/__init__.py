"""The light reader: it never loads Dask."""
