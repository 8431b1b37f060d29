"""`headrace preview`: a page that shows some samples after each operator."""
