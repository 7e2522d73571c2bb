# Occlusion boundaries with the settings of Zhang, Yang and Dong (2018), for comparison.
# The defaults are faster and far more accurate: see docs/method-boundaries.md.
/**:
  ros__parameters:
    boundary_features: raw
    boundary_landmarks: 100
    boundary_eigenvectors: 5
