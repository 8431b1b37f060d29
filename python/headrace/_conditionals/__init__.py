"""`enable_conditionals=True`: Python's conditions on data nodes, decided sample by sample.

`convert` recompiles a function with the changes of `rewrite`. The new code calls `runtime`, which
runs both sides of a condition on a node, each in its `branches.Branch`, and joins what they made.
"""
