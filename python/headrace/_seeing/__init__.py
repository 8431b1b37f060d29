"""Shows what a pipeline does: its plan, where its time goes, and what its samples look like."""
