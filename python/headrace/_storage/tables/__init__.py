"""Reads tables with pyarrow, for src/io/tables."""
