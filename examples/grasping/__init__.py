"""Grasps for one object of a segmented point cloud, in NumPy, SciPy and OpenCV, with no ROS."""
