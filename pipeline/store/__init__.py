"""The only code that knows the index format."""
