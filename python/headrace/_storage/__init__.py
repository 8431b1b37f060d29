"""What the native file systems need of Python: fsspec, pyarrow, and the vendors' credentials."""
