# Surfaces as published (Xiang and Wang, 2003), with the paper's settings for ABW range images.
# For comparison only: the defaults are more accurate and many times faster. See docs/published.md.
/**:
  ros__parameters:
    surface_method: published # a normal for every pixel, and fixed thresholds
    surface_components: 20 # Kmax
    surface_samples: 1024
    surface_angle: 8.0 # Tangle, degrees
    surface_jump: 0.012 # Tjump and Tpoint: 10 of that scanner's range units, in metres
    min_surface_pixels: 200 # Tarea
