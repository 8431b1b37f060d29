"""Building graphs: from a call such as `fn.flip(node)` to a pipeline's definition."""
