"""What the steps that label single pixels read."""

from typing import NamedTuple

from range_seg_ros.kernels.arrays import FloatImage, Floats, Record
from range_seg_ros.kernels.compiled import double, helper, preparer
from range_seg_ros.kernels.solvers import add_sample
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.regions import inverse_on


class Pixels(NamedTuple):
    """An observation's images, flattened, so that one number names a pixel."""

    width: int
    inverse: Floats
    x: Floats  # the rays
    y: Floats
    noise: Noise


def pixels_of(observation: Observation, noise: Noise) -> Pixels:
    inverse, (x, y) = observation.inverse, observation.rays
    return Pixels(inverse.shape[1], inverse.reshape(-1), x.reshape(-1), y.reshape(-1), noise)


@preparer
def inverse_image(pixels: Pixels) -> FloatImage:
    return pixels.inverse.reshape(-1, pixels.width)


@helper
def residual_on(region: Record, pixels: Pixels, pixel: int) -> float:
    """How far a pixel lies from a region's shape, in inverse depth."""
    return abs(pixels.inverse[pixel] - inverse_on(region, pixels.x[pixel], pixels.y[pixel]))


@helper
def add_pixel(region: Record, pixels: Pixels, pixel: int) -> None:
    x, y, w = double(pixels.x[pixel]), double(pixels.y[pixel]), double(pixels.inverse[pixel])
    add_sample(region.sums.moments, x, y, w, 1 / CELL_PIXELS)
