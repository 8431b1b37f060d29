"""What every other part of the package may use. Nothing here knows tensors or graphs."""
