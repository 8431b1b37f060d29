"""Getting the user's data into a pipeline's external sources."""
