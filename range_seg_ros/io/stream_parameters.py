"""The parameters that say how to read a stream, beside Config's, which say how to segment it."""

from typing import Any

from range_seg_ros.config import PARAMETERS, Parameter

# In the order of preference: raw costs nothing to decode, and `compressed` is often JPEG.
TRANSPORTS = ("raw", "compressedDepth", "zstd", "compressed")


class _Switch(Parameter):
    """One of auto, true and false. YAML hands over the last two as booleans, not as text."""

    def checked(self, name: str, value: Any) -> Any:
        return super().checked(name, str(value).lower() if isinstance(value, bool) else value)


STREAM_PARAMETERS: dict[str, Parameter] = {
    "depth_scale": Parameter(
        0.0,
        "Size of one depth unit. 0 goes by the encoding: integers are millimetres, floats metres.",
        unit="m",
        limits=(0, 1),
    ),
    "rectified": _Switch(
        "auto",
        "true takes CameraInfo's P matrix, false takes K and the distortion. auto is true for a "
        "topic with rect in its name.",
        choices=("auto", "true", "false"),
    ),
    "image_transport": Parameter(
        "auto",
        "The form of the depth topic to read. auto takes the first that is published.",
        choices=("auto", *TRANSPORTS),
    ),
    "frame_axes": Parameter(
        "auto",
        "The axes of the depth image's frame, in which coordinates are published. auto is "
        "x_forward for Gazebo's model/link/sensor names, and else optical. by_name is x_forward "
        "unless the frame has optical in its name.",
        choices=("auto", "by_name", "optical", "x_forward"),
    ),
    "target_frame": Parameter(
        "",
        "A fixed frame whose z points up, such as base_link. With it, /tf and /tf_static give each "
        "frame's pose, and workspace and detections are in it.",
    ),
    "use_color": Parameter(False, "Also read color/image, registered to the depth or not."),
    "max_wait": Parameter(
        0.3,
        "For how long the node holds a frame whose transform, colour or mask is late.",
        unit="s",
        limits=(0, 600),
    ),
    "autostart": Parameter(
        True, "Become active at start-up. false leaves the transitions to a lifecycle manager."
    ),
}
NODE_PARAMETERS = STREAM_PARAMETERS | PARAMETERS
