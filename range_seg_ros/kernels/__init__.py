"""How loops are compiled, and the building blocks that they share."""
