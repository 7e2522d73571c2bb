"""What is remembered from frame to frame."""
