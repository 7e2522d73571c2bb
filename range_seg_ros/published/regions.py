"""The initial segmentation's connected regions, and their merging by angle and by area."""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from range_seg_ros.kernels.compiled import allocating_kernel
from range_seg_ros.published.pixels import FOUR_NEIGHBOUR_PAIRS
from range_seg_ros.published.planes import MOMENTS, add_point, fit_plane
from range_seg_ros.sensing.rays import Rays

_REFIT_GROWTH = 1.05  # a seed's normal is fitted again when its area has grown by this factor


def connect_regions(classes: NDArray[np.int32]) -> NDArray[np.int32]:
    """(H, W): a label from 1 up for each 4-connected piece of a class. Class 0 stays 0."""
    labels, count = np.zeros(classes.shape, np.int32), 0
    for number in range(1, classes.max() + 1):
        inside = classes == number
        pieces, found = ndimage.label(inside)
        labels[inside] = pieces[inside] + count
        count += found
    return labels


def merge_regions(
    labels: NDArray[np.int32], depth: NDArray[np.float32], rays: Rays, t_angle: float, t_area: int
) -> NDArray[np.int32]:
    """(H, W) labels after the paper's three passes, from 1 up by falling area."""
    regions = _Regions(labels, depth, rays)
    _grow_large(regions, t_angle, t_area)
    _absorb_small(regions, t_area)
    _grow_large(regions, t_angle, t_area)
    return regions.final_labels()[labels]


class _Regions:
    """Regions while they merge, by initial label. One that is gone has no area or neighbours."""

    def __init__(self, labels: NDArray[np.int32], depth: NDArray[np.float32], rays: Rays) -> None:
        count = int(labels.max()) + 1
        self._moments = _sum_regions(labels, count, depth, rays)
        self._merges: list[tuple[int, int]] = []
        self.area: list[int] = [0, *np.bincount(labels.ravel())[1:].tolist()]
        self.neighbours: list[set[int]] = [set() for _ in range(count)]
        for one, other in FOUR_NEIGHBOUR_PAIRS:
            first, second = labels[one], labels[other]
            meet = (first != second) & (first > 0) & (second > 0)
            for a, b in zip(first[meet].tolist(), second[meet].tolist(), strict=True):
                self.neighbours[a].add(b)
                self.neighbours[b].add(a)

    def largest_first(self) -> list[int]:
        present = (region for region, area in enumerate(self.area) if area)
        return sorted(present, key=lambda region: -self.area[region])

    def normal(self, region: int) -> tuple[float, float, float]:
        """Zero for a region too small or thin to have one, which is then parallel to none."""
        plane = fit_plane(self._moments[region])
        return plane.x, plane.y, plane.z

    def remove(self, region: int) -> set[int]:
        """Leave a region's pixels without a label. Returns the neighbours that it had."""
        around, self.neighbours[region], self.area[region] = self.neighbours[region], set(), 0
        for other in around:
            self.neighbours[other].remove(region)
        return around

    def absorb(self, into: int, region: int) -> set[int]:
        """Make a region part of its neighbour. Returns the neighbours which that one gains."""
        self._merges.append((into, region))
        self._moments[into] += self._moments[region]
        self.area[into] += self.area[region]
        gained = self.remove(region) - self.neighbours[into] - {into}
        self.neighbours[into] |= gained
        for other in gained:
            self.neighbours[other].add(into)
        return gained

    def final_labels(self) -> NDArray[np.int32]:
        """For each initial label, the number of the region that now holds it, or 0."""
        final, remaining = np.zeros(len(self.area), np.int32), self.largest_first()
        final[remaining] = np.arange(1, len(remaining) + 1)
        for into, region in reversed(self._merges):
            final[region] = final[into]
        return final


def _grow_large(regions: _Regions, t_angle: float, t_area: int) -> None:
    """From the largest down, each region of `t_area` pixels or more is a seed."""
    for seed in regions.largest_first():
        if regions.area[seed] >= t_area:
            while _grow_until_refit(regions, seed, np.cos(t_angle)):
                pass


def _grow_until_refit(regions: _Regions, seed: int, least_cosine: float) -> bool:
    """Absorb the neighbour of the closest normal, again and again. False when none is close."""
    (x, y, z), refit_area = regions.normal(seed), _REFIT_GROWTH * regions.area[seed]
    closest: list[tuple[float, int]] = []
    unseen = regions.neighbours[seed]
    while regions.area[seed] <= refit_area:
        for other in unseen:
            ox, oy, oz = regions.normal(other)
            if (cosine := x * ox + y * oy + z * oz) > least_cosine:
                heapq.heappush(closest, (-cosine, other))
        if not closest:
            return False
        unseen = regions.absorb(seed, heapq.heappop(closest)[1])
    return True


def _absorb_small(regions: _Regions, t_area: int) -> None:
    """From the smallest up, small regions join their largest neighbour, unless it is small too."""
    for region in reversed(regions.largest_first()):
        if regions.area[region] < t_area:
            around = sorted(regions.neighbours[region])
            largest = max(around, key=regions.area.__getitem__, default=0)
            if regions.area[largest] >= t_area:
                regions.absorb(largest, region)
            else:
                regions.remove(region)


@allocating_kernel
def _sum_regions(
    labels: NDArray[np.int32], count: int, depth: NDArray[np.float32], rays: Rays
) -> NDArray[np.float64]:
    """(count, MOMENTS), by label."""
    moments = np.zeros((count, MOMENTS))
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            z = np.float64(depth[row, column])
            x, y = rays.x[row, column] * z, rays.y[row, column] * z
            add_point(moments[labels[row, column]], x, y, z)
    return moments
