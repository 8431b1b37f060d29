"""The debug mode: a pipeline's function runs again for each batch, on real data."""
