"""What `experimental.dynamic` is made of."""
