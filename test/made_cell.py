"""What a robot cell sends beside depth: transforms, another camera's colour, and clouds."""

import made_inputs as made
import numpy as np
from scipy.spatial.transform import Rotation

from range_seg_ros import Camera

CAMERA = Camera(*made.INTRINSICS)
LENS, PICTURE_SHAPE = Camera(500, 500, 321, 178), (360, 640)  # as a D435's, narrower than depth
RED, BLUE = (200, 30, 20), (20, 60, 180)
X_FORWARD = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def pose(position=(0, 0, 0), turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), position
    return matrix


def numbers(matrix):
    return [*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_quat()]


def transforms(links, stamp=100.0, types=made.ROS2):
    """A TFMessage of (parent, child, 4x4) links."""
    if "tf2_msgs/msg/TFMessage" not in types.types:
        types.register({"tf2_msgs/msg/TFMessage": made.ROS2.fielddefs["tf2_msgs/msg/TFMessage"]})

    def make(name, *values):
        return types.types[f"geometry_msgs/msg/{name}"](*values)

    stamped = []
    for parent, child, matrix in links:
        header, values = made.header(stamp, types), numbers(matrix)
        header.frame_id = parent
        transform = make("Transform", make("Vector3", *values[:3]), make("Quaternion", *values[3:]))
        stamped.append(make("TransformStamped", header, child, transform))
    return types.types["tf2_msgs/msg/TFMessage"](stamped)


def box_colors():
    """Of made.box_metres, on its own pixels."""
    color = np.full((240, 320, 3), BLUE, np.uint8)
    color[made.BOX] = RED
    return color


def box_picture(place, rays=None):
    """The same scene from a camera at `place` in the depth's frame, by casting its rays."""
    v, u = np.indices(PICTURE_SHAPE)
    x, y = rays or ((u - LENS.cx) / LENS.fx, (v - LENS.cy) / LENS.fy)
    directions = np.dstack([x, y, np.ones(x.shape)]) @ place[:3, :3].T
    hits = place[:3, 3] + directions * (1.2 - place[2, 3]) / directions[..., 2:]
    column, row = hits[..., 0] / 1.2 * 300 + 160, hits[..., 1] / 1.2 * 300 + 120
    on_box = (row >= 60) & (row < 140) & (column >= 80) & (column < 200)
    return np.where(on_box[..., None], RED, BLUE).astype(np.uint8)


def assert_registered(color):
    """Right wherever LENS sees, give or take a pixel at the box's edge."""
    wrong = (np.abs(color.astype(int) - box_colors()).max(axis=2) > 100)[35:205, 30:290]
    assert wrong.sum() < 250, wrong.sum()


def box_points(turn=None, rays=None):
    """H x W x 3, of made.box_metres."""
    v, u = np.indices((240, 320))
    x, y = rays or ((u - CAMERA.cx) / CAMERA.fx, (v - CAMERA.cy) / CAMERA.fy)
    points = np.dstack([x, y, np.ones(x.shape)]) * made.box_metres()[..., None]
    return (points if turn is None else points @ turn.T).astype(np.float32)


def records(points, color=None):
    """With the gaps that PCL leaves."""
    names = ["x", "y", "z", "rgb"][: 3 + (color is not None)]
    offsets = [0, 4, 8, 16][: len(names)]
    layout = {"names": names, "formats": ["<f4"] * len(names), "offsets": offsets, "itemsize": 32}
    cloud = np.zeros(points.shape[:2], layout)
    cloud["x"], cloud["y"], cloud["z"] = np.moveaxis(points, 2, 0)
    if color is not None:
        cloud["rgb"] = (color @ [65536, 256, 1]).astype("<u4").view("<f4")
    return cloud


def colors_of(points):
    return points["rgb"].copy().view(np.uint8).reshape(*points.shape, 4)[..., 2::-1]


def cloud(points, stamp=100.0, types=made.ROS2):
    field = types.types["sensor_msgs/msg/PointField"]
    fields = [field(name, offset, 7, 1) for name, (_, offset) in points.dtype.fields.items()]
    sizes = points.itemsize, points.itemsize * points.shape[1]
    data = np.frombuffer(points.tobytes(), np.uint8)
    return types.types["sensor_msgs/msg/PointCloud2"](
        made.header(stamp, types), *points.shape, fields, False, *sizes, data, False
    )
