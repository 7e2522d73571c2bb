"""Occlusion boundaries, from spectral clustering."""
