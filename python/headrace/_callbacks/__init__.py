"""The user's Python code in a pipeline: external sources, their workers, and Python functions."""
