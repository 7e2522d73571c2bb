"""Depth encodings, files and bags, shared by the node and the command line."""
