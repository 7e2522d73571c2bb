"""Surfaces as nodes, and how each two of them meet as edges."""
