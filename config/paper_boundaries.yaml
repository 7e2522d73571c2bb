# Occlusion boundaries with the settings of Zhang, Yang and Dong (2018), for comparison.
# It suits noise-free images, and the defaults suit real cameras: see docs/published.md.
/**:
  ros__parameters:
    boundary_features: raw
    boundary_landmarks: 100
    boundary_eigenvectors: 5
