"""`headrace.Video`: a video's frames, without a graph."""
