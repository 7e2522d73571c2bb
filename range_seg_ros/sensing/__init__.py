"""What the camera measured: the observation, its rays, its cells and its noise."""
