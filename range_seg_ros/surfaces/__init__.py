"""Surfaces, from a Gaussian mixture over normals."""
