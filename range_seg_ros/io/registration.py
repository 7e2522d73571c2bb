"""Brings another camera's colour picture onto the depth image's pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.io.camera_info import metres_per_unit
from range_seg_ros.kernels.arrays import Bytes, ColorImage, FloatImage, Floats, Ints, Transform
from range_seg_ros.kernels.compiled import flexible_kernel, helper, signed, single
from range_seg_ros.sensing.rays import Rays, pixel_rays

_SAME_RAYS = 0.25  # pixels by which the intrinsics of one camera may differ
_SAMPLES = 16  # along each side, for the depth at which pixels without one are taken to lie
_PARALLEL = 0.95  # cosine between the rows of two cameras that sit side by side
_FIELD = 1.5  # times the picture's half diagonal; beyond it a lens model may fold back
# Where the picture does not reach, colour follows depth. One flat colour there would tell the
# pipeline that neighbouring things are alike, and it would find fewer than with no colour at all.
_BAND_STEPS, _BAND_DEPTH = 1024, 1.25  # steps, and metres, after which the colours repeat
_WAVES = np.outer(np.arange(_BAND_STEPS) * 2 * np.pi / _BAND_STEPS, (8, 11, 14))
_BANDS = (128 + 90 * np.sin(_WAVES)).astype(np.uint8).ravel()


class _Lens(NamedTuple):
    """The colour camera."""

    intrinsics: Floats  # fx, fy, cx and cy
    distortion: Floats  # eight coefficients
    fisheye: bool
    widest: float  # the squared length of a ray that may still be in the picture
    width: int
    height: int


class _Parallax(NamedTuple):
    """How the colour camera sees the depth's points."""

    motion: Floats  # 3x4, row by row, for points in depth units
    usual: float  # inverse depth for pixels that have none
    side: int  # 1 or -1 as near things shift right or left along the rows, else 0
    pitch: float  # of the depth's pixels
    band_steps: float  # in one depth unit


class _Row(NamedTuple):
    """Room for one row's rays in the colour camera, and their places in its picture."""

    x: Floats
    y: Floats
    places: Ints


def same_rays(a: Camera, b: Camera) -> bool:
    gaps = (a.fx - b.fx, a.fy - b.fy, a.cx - b.cx, a.cy - b.cy)
    lenses = {(camera.distortion, camera.fisheye, camera.ray_table) for camera in (a, b)}
    return max(map(abs, gaps)) < _SAME_RAYS and len(lenses) == 1


def registered(
    picture: ColorImage, lens: Camera, depth: NDArray, camera: Camera, motion: Transform
) -> ColorImage:
    """The colour of each depth pixel, and bands of depth where the picture does not reach.

    `lens` took the picture, and `motion` leads from the depth's optical frame to its own.
    """
    if picture.shape[:2] == depth.shape and same_rays(lens, camera):
        if np.allclose(motion, np.eye(4), atol=1e-6):
            return picture
    height, width = picture.shape[:2]
    widest = ((width / lens.fx) ** 2 + (height / lens.fy) ** 2) * (_FIELD / 2) ** 2
    optics = _Lens(
        np.array([lens.fx, lens.fy, lens.cx, lens.cy], np.float32),
        np.array([*lens.distortion, *[0] * 8][:8], np.float32),
        lens.fisheye,
        single(np.inf if lens.fisheye else widest),
        width,
        height,
    )
    with np.errstate(over="ignore", invalid="ignore"):
        units = np.array(depth, np.float32, order="C")
    ray_x, ray_y = np.empty((2, depth.shape[1]), np.float32)
    row = _Row(ray_x, ray_y, np.empty(depth.shape[1], np.int32))
    source = np.ascontiguousarray(picture).reshape(-1).view()
    source.flags.writeable = False  # one compiled signature, whoever owns the memory
    color = np.empty((*depth.shape, 3), np.uint8)
    parallax = _parallax(units, camera, motion, metres_per_unit(depth, camera))
    _register(
        units, pixel_rays(camera, depth.shape), (parallax, optics), row, (source, _BANDS), color
    )
    return color


def warm_up() -> None:
    """Compile or load the kernel, so that the first frame does not wait for it."""
    camera = Camera(1, 1, 0, 0)
    registered(np.zeros((2, 2, 3), np.uint8), camera, np.ones((1, 1)), camera, np.eye(4))


def _parallax(units: FloatImage, camera: Camera, motion: Transform, scale: float) -> _Parallax:
    samples = units[:: units.shape[0] // _SAMPLES + 1, :: units.shape[1] // _SAMPLES + 1]
    samples = np.sort(samples[np.isfinite(samples) & (samples > np.finfo(np.float32).tiny)])
    usual = 1 / float(samples[len(samples) // 2]) if len(samples) else 0.0
    is_beside = motion[0, 0] > _PARALLEL and abs(motion[0, 3]) > abs(motion[1, 3])
    return _Parallax(
        (motion[:3] / (1, 1, 1, scale)).astype(np.float32).ravel(),
        single(usual),
        int(np.sign(motion[0, 3]) * is_beside),
        single(1 / camera.fx),
        single(scale * _BAND_STEPS / _BAND_DEPTH),
    )


@flexible_kernel
def _register(
    depth: FloatImage,
    rays: Rays,
    models: tuple[_Parallax, _Lens],
    row: _Row,
    sources: tuple[Bytes, Bytes],
    color: ColorImage,
) -> None:
    (parallax, lens), (picture, bands) = models, sources
    for v in range(depth.shape[0]):
        _move(depth[v], rays.x[v], rays.y[v], parallax, row)
        if parallax.side:
            _step_out_of_shadows(depth[v], parallax, row.x)
        if lens.fisheye:
            _bend(lens.distortion, row)
        else:
            _distort(lens.distortion, lens.widest, row)
        _place(lens, row)
        for u in range(depth.shape[1]):
            if row.places[u] >= 0:
                _copy(picture, row.places[u], color[v, u])
            else:
                steps = min(depth[v, u] * parallax.band_steps, 1e9) if depth[v, u] > 0 else 0
                _copy(bands, 3 * (signed(steps) & (_BAND_STEPS - 1)), color[v, u])


@helper
def _copy(source: Bytes, start: int, pixel: Bytes) -> None:
    for channel in range(3):
        pixel[channel] = source[np.uint32(start + channel)]


@helper
def _move(depth: Floats, ray_x: Floats, ray_y: Floats, parallax: _Parallax, row: _Row) -> None:
    xx, xy, xz, tx, yx, yy, yz, ty, zx, zy, zz, tz = parallax.motion
    for u in range(depth.size):
        x, y = ray_x[u], ray_y[u]
        inverse = single(1) / depth[u] if depth[u] > 0 else parallax.usual
        ahead = zx * x + zy * y + zz + tz * inverse
        scale = single(1) / ahead if ahead > 0 else single(np.nan)
        row.x[u] = (xx * x + xy * y + xz + tx * inverse) * scale
        row.y[u] = (yx * x + yy * y + yz + ty * inverse) * scale


@helper
def _step_out_of_shadows(depth: Floats, parallax: _Parallax, x: Floats) -> None:
    """A point that a nearer thing hides from the colour camera takes the colour beside that."""
    side, reach = single(parallax.side), single(-np.inf)
    for step in range(x.size):
        u = np.uint32(step if parallax.side > 0 else x.size - 1 - step)
        along = side * x[u]
        if along < reach:
            x[u] = side * (reach + parallax.pitch)
        elif depth[u] > 0 and along > reach:
            reach = along


@helper
def _distort(coefficients: Floats, widest: float, row: _Row) -> None:
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    one, two = single(1), single(2)
    for u in range(row.x.size):
        x, y = row.x[u], row.y[u]
        r2 = x * x + y * y
        gain = (one + r2 * (k1 + r2 * (k2 + r2 * k3))) / (one + r2 * (k4 + r2 * (k5 + r2 * k6)))
        gain = gain if r2 < widest else single(np.nan)
        row.x[u] = x * gain + two * p1 * x * y + p2 * (r2 + two * x * x)
        row.y[u] = y * gain + p1 * (r2 + two * y * y) + two * p2 * x * y


@helper
def _bend(k: Floats, row: _Row) -> None:
    for u in range(row.x.size):
        radius = np.hypot(row.x[u], row.y[u]) + 1e-9
        angle = np.arctan(radius)
        a2 = angle * angle
        gain = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius
        row.x[u], row.y[u] = row.x[u] * gain, row.y[u] * gain


@helper
def _place(lens: _Lens, row: _Row) -> None:
    fx, fy, cx, cy = lens.intrinsics
    half, width, height = single(0.5), single(lens.width), single(lens.height)
    for u in range(row.x.size):
        across, down = fx * row.x[u] + cx + half, fy * row.y[u] + cy + half
        is_seen = (across >= 0) & (across < width) & (down >= 0) & (down < height)
        place = np.int32(down) * np.int32(lens.width) + np.int32(across)
        row.places[u] = 3 * place if is_seen else -1
