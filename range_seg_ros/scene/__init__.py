"""What is built on surfaces: steady ids, objects, outlines, edge classes and fitted depth."""
