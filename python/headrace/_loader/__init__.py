"""`headrace.Loader`: exact epochs on any number of ranks."""
