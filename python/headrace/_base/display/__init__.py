"""Shows arrays as HTML, for notebooks and previews."""
