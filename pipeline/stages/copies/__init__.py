"""Find the duplicates in an index, or between two."""
