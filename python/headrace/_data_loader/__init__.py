"""`headrace.DataLoader`: PyTorch's, with native decoding and transforms."""
