"""Worker processes that call parallel external sources."""
