"""Depth cameras that measure each pixel by itself, modelled by their errors."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.chance import clouds, spread
from range_seg_ros.evaluation.everyday.poses import at
from range_seg_ros.evaluation.everyday.sight import Sight

_SQUARE = np.ones((3, 3), np.uint8)


class Industrial(NamedTuple):
    """Coded light, as in a PhoXi or an Ensenso: clean, but with wide shadows and no dark slopes."""

    baseline: tuple[float, float]  # metres to the projector, right and down
    noise: float  # metres, at 1 m
    grain: float  # pixels over which the noise is alike
    faintest: float  # the least light that gives depth, as a share of the usual

    @staticmethod
    def random(rng: Generator) -> "Industrial":
        length = spread(rng, 0.06, 0.3) * rng.choice([-1, 1])
        baseline = (length, 0.0) if rng.random() < 0.7 else (0.0, length)
        return Industrial(
            baseline, spread(rng, 8e-5, 8e-4), spread(rng, 1, 3), spread(rng, 0.02, 0.25)
        )

    def measure(self, eye: Sight, rng: Generator) -> NDArray:
        shape, usual = eye.depth.shape, float(np.median(eye.depth[::8, ::8]))
        right, down = np.multiply(
            self.baseline, min(usual, 1.5)
        )  # nearer work has smaller scanners
        wider = eye.optics._replace(focal=0.7 * eye.optics.focal)
        light = eye.lit_by(Sight(eye.soup, eye.pose @ at(right, down), wider))
        signal = (eye.infrared * light.diffuse + light.highlight) * eye.incidence * usual**2 / 0.4
        sigma = self.noise * eye.depth**2 / np.sqrt(signal.clip(0.05, 1))
        lost = signal * np.exp(0.35 * clouds(rng, shape, self.grain)) < self.faintest
        lost |= light.highlight * usual**2 > 1.5
        bend = np.abs(cv2.Laplacian(eye.inverse, -1)) * eye.depth  # edges mix two codes
        lost |= bend * eye.optics.focal > 5 + clouds(rng, shape, 2)
        return ~lost * (eye.depth + sigma * clouds(rng, shape, self.grain))


class TimeOfFlight(NamedTuple):
    """As in a Kinect v2 or an Azure Kinect: flying pixels, and hollows that multipath rounds."""

    noise: float  # metres, at 1 m
    multipath: float  # the share of light that has bounced twice
    steepest: float  # relative step between neighbours beyond which flying pixels are dropped

    @staticmethod
    def random(rng: Generator) -> "TimeOfFlight":
        return TimeOfFlight(
            spread(rng, 6e-4, 2.5e-3), rng.uniform(0.05, 0.35), spread(rng, 0.02, 0.2)
        )

    def measure(self, eye: Sight, rng: Generator) -> NDArray:
        signal = eye.infrared * eye.incidence * eye.inverse**2 + 1e-6
        mixed = cv2.GaussianBlur(signal, (0, 0), 0.6)
        depth = cv2.GaussianBlur(signal * eye.depth, (0, 0), 0.6) / mixed
        hollow = (
            cv2.blur(eye.inverse, (21, 21), borderType=cv2.BORDER_REPLICATE) * depth - 1
        ).clip(0, 0.02)
        depth *= 1 + self.multipath * cv2.blur(hollow, (5, 5))
        white = rng.standard_normal(depth.shape, np.float32)
        depth += self.noise * np.sqrt(0.4 / mixed).clip(0.7, 20) * white
        step = cv2.dilate(depth, _SQUARE) - cv2.erode(depth, _SQUARE)
        return depth * (step < 2 * self.steepest * depth) * (mixed > 0.004)
