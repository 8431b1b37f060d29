"""What `experimental.eager` is made of."""
