"""A simulated cell that empties totes by the node's topics. `python -m simulation` runs it."""
