"""Depth cameras that match infrared speckle: between two eyes, or against the projected pattern."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.chance import clouds, pick, spread
from range_seg_ros.evaluation.everyday.poses import at
from range_seg_ros.evaluation.everyday.sight import Sight

_MOST_DISPARITIES = 160
_SUBPIXELS = 16  # of OpenCV's matchers
_PROJECTOR_MARGIN = 96  # pixels by which the pattern is wider than the image, on each side


class Speckle(NamedTuple):
    """A projector of dots, and the infrared eyes that see them."""

    seed: int  # of the pattern
    density: float  # dots per pixel
    ambient: float  # other infrared light, over the projector's at the scene's usual depth
    exposure: float  # the grey level of the image's bright parts
    grain: float  # laser speckle, which differs between the eyes, as a share of the light
    noise: float  # grey levels

    def projector(self, eye: Sight, offset: float) -> tuple[Sight, NDArray]:
        """What a projector so far to the eye's right sees, and its pattern, whose mean is 1."""
        optics = eye.optics._replace(width=eye.optics.width + 2 * _PROJECTOR_MARGIN)
        chances = np.random.default_rng(self.seed).random((optics.height, optics.width), np.float32)
        dots = cv2.GaussianBlur((chances < self.density).astype(np.float32), (0, 0), 0.7)
        return Sight(eye.soup, eye.pose @ at(x=offset), optics), dots / self.density

    def radiance(self, eye: Sight, projector: Sight, pattern: NDArray, rng: Generator) -> NDArray:
        light = eye.lit_by(projector)
        dots = cv2.remap(pattern, light.column, light.row, cv2.INTER_LINEAR)
        ambient = self.ambient * float(np.median(projector.inverse[::8, ::8])) ** 2
        # Light spreads under the skin of plastic, fruit and glaze, which washes out the dots.
        soaked = eye.finish[..., 3]
        dots = (1 - soaked) * dots + soaked * cv2.GaussianBlur(dots, (0, 0), 3)
        dots *= 1 + self.grain * rng.standard_normal(dots.shape, np.float32)
        scattered = eye.infrared * (
            dots * light.diffuse + ambient * (1 - 0.4 * eye.normals[..., 1])
        )
        return cv2.GaussianBlur(scattered + 2 * light.highlight * (dots + 1), (0, 0), 0.6)

    def exposed(self, rng: Generator, *radiances: NDArray) -> list[NDArray]:
        """Grey levels, with one gain for all eyes."""
        gain = self.exposure / max(float(np.percentile(radiances[0][::4, ::4], 92)), 1e-9)
        return [
            (gain * image + self.noise * rng.standard_normal(image.shape, np.float32)).clip(0, 255)
            for image in radiances
        ]


class Stereo(NamedTuple):
    """Active stereo with semi-global matching, as in a RealSense D400."""

    speckle: Speckle
    baseline: float  # metres
    block: int  # pixels
    smoothness: float  # scales the matcher's penalties
    uniqueness: int  # percent
    window: float  # pixels over which the subpixel disparity is found
    least_likeness: float  # the correlation that a match needs
    doubt: float  # the share of the matches, the poorest, that strict presets drop besides
    smoothing: float  # pixels of disparity that the spatial filter evens out
    steepest: float  # disparity per pixel; strict presets drop what is steeper

    @staticmethod
    def random(rng: Generator) -> "Stereo":
        speckle = Speckle(
            int(rng.integers(2**31)),
            density=spread(rng, 0.025, 0.15),
            ambient=spread(rng, 0.2, 3),
            exposure=spread(rng, 70, 220),
            grain=spread(rng, 0.13, 0.5),
            noise=spread(rng, 1, 3),
        )
        return Stereo(
            speckle,
            baseline=pick(rng, (0.05, 0.05, 0.05, 0.055, 0.055, 0.055, 0.075, 0.095)),
            block=pick(rng, (7, 7, 9, 11)),
            smoothness=spread(rng, 0.6, 3),
            uniqueness=int(rng.integers(3, 16)),
            window=spread(rng, 2.2, 5),
            least_likeness=rng.uniform(0.1, 0.6),
            doubt=spread(rng, 0.02, 0.45) * (rng.random() < 0.15),
            smoothing=spread(rng, 0.5, 3.5),
            steepest=pick(rng, (np.inf, np.inf, spread(rng, 0.25, 0.8))),
        )

    def measure(self, eye: Sight, rng: Generator) -> NDArray:
        """Metres, with 0 for no depth."""
        other = Sight(eye.soup, eye.pose @ at(x=self.baseline), eye.optics)
        projector = self.speckle.projector(eye, 0.55 * self.baseline)
        radiances = (self.speckle.radiance(each, *projector, rng) for each in (eye, other))
        left, right = map(_contrast, self.speckle.exposed(rng, *radiances))
        at_1m = eye.optics.focal * self.baseline
        penalty = self.smoothness * self.block**2
        matcher = cv2.StereoSGBM.create(
            blockSize=self.block,
            P1=int(12 * penalty),
            P2=int(64 * penalty),
            disp12MaxDiff=1,
            preFilterCap=63,
            uniquenessRatio=self.uniqueness,
            speckleWindowSize=60,
            speckleRange=1,
            mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
        )
        coarse = _match(matcher, left, right, at_1m * eye.inverse)
        disparity, likeness = _refine(coarse, left, right, self.window, 1.0)
        least = max(self.least_likeness, float(np.quantile(likeness[::4, ::4], self.doubt)))
        disparity = _mended(_despeckled(disparity * (likeness > least)), 2)
        apart = np.where(disparity > 0, disparity, -10 * self.smoothing)  # holes blend with nothing
        reach = 0.65 * self.window
        disparity = cv2.bilateralFilter(apart, int(2 * reach) * 2 + 1, self.smoothing, reach).clip(
            0
        )
        if self.steepest < np.inf:
            rise = cv2.dilate(disparity, np.ones((5, 5), np.uint8)) - disparity
            disparity = _mended(disparity * (rise < 4 * self.steepest), 2)
        return _metres(disparity, at_1m, 1 / 32)


class StructuredLight(NamedTuple):
    """One eye whose image is matched with the pattern itself, as in a Kinect or an Xtion."""

    speckle: Speckle
    window: float
    least_likeness: float
    baseline: float = 0.075

    @staticmethod
    def random(rng: Generator) -> "StructuredLight":
        speckle = Speckle(
            int(rng.integers(2**31)),
            density=0.11,
            ambient=spread(rng, 0.03, 0.5),
            exposure=spread(rng, 90, 220),
            grain=spread(rng, 0.12, 0.3),
            noise=spread(rng, 0.7, 2),
        )
        return StructuredLight(speckle, rng.uniform(1.2, 1.9), rng.uniform(0.1, 0.55))

    def measure(self, eye: Sight, rng: Generator) -> NDArray:
        projector, pattern = self.speckle.projector(eye, self.baseline)
        (seen,) = self.speckle.exposed(rng, self.speckle.radiance(eye, projector, pattern, rng))
        known = 50 * cv2.GaussianBlur(pattern, (0, 0), 0.7)[:, :-_PROJECTOR_MARGIN]
        left, right = _contrast(np.pad(seen, ((0, 0), (_PROJECTOR_MARGIN, 0)))), _contrast(known)
        at_1m = eye.optics.focal * self.baseline
        matcher = cv2.StereoBM.create(blockSize=9)
        matcher.setUniquenessRatio(12)
        coarse = _match(matcher, left, right, at_1m * eye.inverse)
        disparity, likeness = _refine(coarse, left, right, self.window, 0.5)
        disparity = _despeckled(disparity * (likeness > self.least_likeness))
        disparity = cv2.medianBlur(_mended(disparity, 1), 3)[:, _PROJECTOR_MARGIN:]
        # The chip leaves faint upright bands, which stay where they are.
        bands = clouds(np.random.default_rng(self.speckle.seed), disparity.shape, 25, 1e4)
        return _metres((disparity + 0.025 * bands) * (disparity > 0), at_1m, 1 / 8)


def _contrast(image: NDArray) -> NDArray:
    """Free of local brightness and contrast, as a census transform is."""
    detail = image - cv2.GaussianBlur(image, (0, 0), 2.5)
    return detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3) + 4)


def _match(matcher: cv2.StereoMatcher, left: NDArray, right: NDArray, exact: NDArray) -> NDArray:
    """Disparity, or 0. To save time, only the range that the scene holds is searched."""
    low = max(int(exact.min()) - 3, 0)
    count = min(
        16 * int((np.percentile(exact[::4, ::4], 99.9) + 4 - low) / 16 + 1), _MOST_DISPARITIES
    )
    matcher.setMinDisparity(low)
    matcher.setNumDisparities(count)
    margin = low + count  # matchers give up on so many columns at the left
    eyes = (
        np.pad(128 + 40 * image, ((0, 0), (margin, 0)), constant_values=128)
        for image in (left, right)
    )
    found = matcher.compute(*(image.clip(0, 255).astype(np.uint8) for image in eyes))
    disparity = found[:, margin:].astype(np.float32) / _SUBPIXELS
    return disparity * (disparity >= low) * (disparity <= np.arange(left.shape[1]))


def _refine(
    coarse: NDArray, left: NDArray, right: NDArray, window: float, furthest: float
) -> tuple[NDArray, NDArray]:
    """Subpixel disparity by least squares over a window, and the correlation of the match.

    OpenCV's own subpixel step clings to whole pixels, which would terrace every slope.
    """

    def pooled(image: NDArray) -> NDArray:
        return cv2.GaussianBlur(image, (0, 0), window)

    columns, rows = np.meshgrid(*(np.arange(n, dtype=np.float32) for n in left.shape[::-1]))
    found, disparity = coarse > 0, cv2.medianBlur(coarse, 3)
    for _ in range(2):
        warped = cv2.remap(right, columns - disparity, rows, cv2.INTER_CUBIC)
        slope = cv2.Sobel(warped + left, -1, 1, 0, ksize=1, scale=0.25) * found * (disparity > 0)
        weight = slope * slope
        best = pooled(weight * disparity + 0.75 * slope * (warped - left)) / (pooled(weight) + 1e-6)
        disparity = np.where(np.abs(best - coarse) < furthest, best, disparity)
    likeness = pooled(left * warped) / np.sqrt(pooled(left * left) * pooled(warped * warped) + 1e-6)
    return disparity * found, likeness


def _despeckled(disparity: NDArray) -> NDArray:
    """Without small islands, which are mostly false matches."""
    fixed = (disparity * _SUBPIXELS).astype(np.int16)
    cv2.filterSpeckles(fixed, 0, 40, _SUBPIXELS)
    return disparity * (fixed > 0)


def _mended(disparity: NDArray, reach: int) -> NDArray:
    """With pinholes and cracks filled from the near side, and ragged fringes trimmed."""
    side = 2 * reach + 1
    kept = cv2.medianBlur((disparity > 0).view(np.uint8), side + 2)
    nearest = cv2.dilate(disparity, np.ones((side, side), np.uint8))
    return cv2.medianBlur(np.where(disparity > 0, disparity, nearest), side) * kept


def _metres(disparity: NDArray, at_1m: float, step: float) -> NDArray:
    return (disparity > 1) * at_1m / (np.rint(disparity / step) * step).clip(1)
