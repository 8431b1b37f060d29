"""Shows what a pipeline does: its plan, and where its time and memory go."""
