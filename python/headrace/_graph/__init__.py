"""Building graphs: from a call such as `fn.flip(node)` to the definition the engine takes."""
