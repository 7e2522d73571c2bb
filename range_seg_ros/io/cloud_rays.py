"""Finds the camera that an organized cloud was taken with, from the directions of its points."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander2d
from numpy.typing import NDArray

from range_seg_ros.camera import RAY_TABLE_DEGREE, Camera
from range_seg_ros.sensing.rays import pixel_rays

_FITTED, _CHECKED = 4000, 400  # points
_FEWEST = 16
_SHARE = 0.98  # of the points, whose distance from their pixel's ray is a model's error
_EXACT = 0.05  # pixels of error below which no richer model is tried
_GAIN = 0.7  # of the error, which a richer model must get below
_WORST = 1.5  # pixels; rounding to whole millimetres or to another camera's pixels leaves less
_AXIS_ALIGNED = 0.95  # cosine; distortion and a narrow view bias the fitted axes
_ROUNDS = 4  # of fitting distortion and intrinsics in turn
_AHEAD = 0.05  # the least cosine of a ray to the optical axis


class CloudCamera(NamedTuple):
    camera: Camera
    turn: NDArray  # from the camera's optical axes to the cloud's
    shape: tuple[int, ...]
    error: float  # pixels


class _Samples(NamedTuple):
    rows: NDArray
    columns: NDArray
    directions: NDArray  # n x 3 unit vectors in the cloud's axes


def camera_of(xyz: list[NDArray], last: CloudCamera | None) -> CloudCamera:
    """The camera of three images of coordinates: the last frame's, while that still fits."""
    shape = xyz[0].shape
    if last and last.shape == shape:
        samples = _sampled(xyz, _CHECKED)
        if _error(last.camera, last.turn, shape, samples) <= max(2 * last.error, 2 * _EXACT):
            return last
    samples = _sampled(xyz, _FITTED)
    if len(samples.rows) < _FEWEST or min(np.ptp(samples.rows), np.ptp(samples.columns)) < 2:
        # Too little to tell a camera by, or to segment.
        middle = (shape[1] - 1) / 2, (shape[0] - 1) / 2
        return CloudCamera(Camera(shape[1], shape[1], *middle), np.eye(3), shape, 0.0)
    best = None
    for fit, turn in product((_pinhole, _distorted, _tabled), _likely_turns(samples)):
        optical = samples.directions @ turn
        ahead = optical[:, 2] > _AHEAD
        if ahead.mean() < _SHARE:
            continue
        try:
            camera = fit(_Samples(samples.rows[ahead], samples.columns[ahead], optical[ahead]))
        except ValueError:  # no camera of this kind looks that way
            continue
        error = _error(camera, turn, shape, samples)
        if best is None or error < _GAIN * best.error:
            best = CloudCamera(camera, turn, shape, error)
        if best.error < _EXACT:
            break
    if best is None or best.error > _WORST:
        raise ValueError(
            "the cloud's points do not lie on the rays of one camera at its origin, as happens "
            "once a cloud is moved to another frame or merged, and with a spinning lidar; "
            "use the cloud in the camera's own frame, or its depth image"
        )
    return best


def _sampled(xyz: list[NDArray], count: int) -> _Samples:
    """Points spread evenly over those that were measured."""
    height, width = xyz[0].shape
    for step in (max(int((height * width / (4 * count)) ** 0.5), 1), 1):
        x, y, z = (image[::step, ::step] for image in xyz)
        with np.errstate(all="ignore"):
            size = np.abs(x, dtype=float) + np.abs(y, dtype=float) + np.abs(z, dtype=float)
        rows, columns = np.nonzero((size > 0) & (size < np.finfo(np.float32).max))
        if len(rows) > count // 4:
            break
    # Steps of the golden ratio fall into no pattern with the rows.
    chosen = (np.arange(min(count, len(rows))) * 0.618033988749895 % 1 * len(rows)).astype(int)
    rows, columns = rows[chosen] * step, columns[chosen] * step
    points = np.stack([image[rows, columns] for image in xyz], axis=1).astype(float)
    return _Samples(rows, columns, points / np.linalg.norm(points, axis=1, keepdims=True))


def _error(camera: Camera, turn: NDArray, shape: tuple[int, ...], samples: _Samples) -> float:
    if not len(samples.rows):
        return 0.0
    x, y = (ray[samples.rows, samples.columns] for ray in pixel_rays(camera, shape))
    rays = np.stack([x, y, np.ones(len(x))], axis=1)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    angles = np.sort(np.linalg.norm(rays - samples.directions @ turn, axis=1))
    # Pixels a radian, by the points themselves: a camera that fits badly says nothing true of it.
    scale = (samples.rows.var() + samples.columns.var() + 1) / (
        samples.directions.var(axis=0).sum() + 1e-30
    )
    return float((angles[int(_SHARE * len(angles))] + 1e-9) * scale**0.5)


def _likely_turns(samples: _Samples) -> list[NDArray]:
    """The cloud's own axes in another order, if it looks along one of them, and the best fit."""
    directions = samples.directions
    u, v = (((p - p.mean()) / p.std())[:, None] for p in (samples.columns, samples.rows))
    zeros = np.zeros_like(directions)
    equations = np.block(
        [[directions, zeros, -u * directions], [zeros, directions, -v * directions]]
    )
    projection = np.linalg.eigh(equations.T @ equations)[1][:, 0].reshape(3, 3)
    projection *= np.sign(projection[2] @ directions.mean(axis=0))
    axes, scales = np.linalg.qr(projection[::-1].T)
    forward, down, _ = (axes * np.where(np.diag(scales) < 0, -1, 1)).T
    exact = np.stack([np.cross(down, forward), down, forward], axis=1)
    if np.abs(exact).max(axis=0).min() > _AXIS_ALIGNED:
        return [exact.round() + 0.0, exact]
    return [exact]


def _pinhole(samples: _Samples) -> Camera:
    return Camera(*_intrinsics(samples, samples.directions[:, :2] / samples.directions[:, 2:]))


def _intrinsics(samples: _Samples, rays: NDArray) -> tuple[float, float, float, float]:
    (fx, cx), (fy, cy) = (
        np.linalg.lstsq(np.stack([ray, np.ones(len(ray))], axis=1), pixels, rcond=None)[0]
        for ray, pixels in zip(rays.T, (samples.columns, samples.rows), strict=True)
    )
    return round(fx, 4), round(fy, 4), round(cx, 4), round(cy, 4)


def _distorted(samples: _Samples) -> Camera:
    """With k1, k2, p1, p2 and k3, in which pixels are linear once fx / fy is known."""
    x, y = samples.directions[:, :2].T / samples.directions[:, 2]
    r2, ones, zeros = x * x + y * y, np.ones(len(x)), np.zeros(len(x))
    across = np.stack([x * r2, x * r2**2, 2 * x * y, r2 + 2 * x * x, x * r2**3], axis=1)
    down = np.stack([y * r2, y * r2**2, r2 + 2 * y * y, 2 * x * y, y * r2**3], axis=1)
    plain = np.block([[x, zeros], [zeros, y], [ones, zeros], [zeros, ones]]).T
    pixels, fx, fy = np.concatenate([samples.columns, samples.rows]), 1.0, 1.0
    for _ in range(_ROUNDS):
        terms = np.hstack([plain, np.vstack([fx * across, fy * down])])
        fx, fy, cx, cy, *distortion = np.linalg.lstsq(terms, pixels, rcond=None)[0]
    return Camera(fx, fy, cx, cy, distortion=distortion)


def _tabled(samples: _Samples) -> Camera:
    fx, fy, cx, cy = _intrinsics(samples, samples.directions[:, :2] / samples.directions[:, 2:])
    camera = Camera(abs(fx), abs(fy), cx, cy)  # a mirrored image is the table's business
    places = (samples.rows - cy) / camera.fy, (samples.columns - cx) / camera.fx
    terms = polyvander2d(*places, [RAY_TABLE_DEGREE] * 2)
    sizes = np.linalg.norm(terms, axis=0)
    table = np.linalg.lstsq(terms / sizes, samples.directions, rcond=1e-7)[0] / sizes[:, None]
    return replace(camera, ray_table=table.T.ravel().tolist())
