"""What the native file systems need of Python: fsspec, and the vendors' credentials."""
