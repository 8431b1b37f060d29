"""Runs one operator at a time. The debug, eager and dynamic modes are built on this."""
