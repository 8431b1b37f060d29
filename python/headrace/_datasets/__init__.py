"""Turns the items of a PyTorch data set into batches, natively wherever that is possible."""
