"""The passes that go run by run, beside plain NumPy and SciPy."""

import numpy as np
import pytest
from plain_scenes import X, view
from scipy.ndimage import label

from range_seg_ros.kernels.painting import count_pixels, repainted
from range_seg_ros.surfaces.connecting import FEWEST_CELLS, connect_regions
from range_seg_ros.surfaces.members import members_of
from range_seg_ros.surfaces.regions import no_regions


def runs_of(size, longest, random):
    return random.integers(0, 9, size).repeat(random.integers(1, longest + 1, size))[:size]


@pytest.mark.parametrize("longest", [1, 7, 300])
@pytest.mark.parametrize("size", [1, 63, 64, 65, 128, 129, 130, 193, 5000])
def test_labels_are_repainted_and_counted(size, longest):
    random = np.random.default_rng(size)
    labels = runs_of(size, longest, random).astype(np.uint16).reshape(1, -1)
    ids = random.integers(0, 65536, 9).astype(np.uint16)
    assert np.array_equal(repainted(labels, ids), ids[labels])
    assert np.array_equal(count_pixels(labels, 9), np.bincount(labels[0], minlength=9))


@pytest.mark.parametrize("size", [40, 64, 65, 1000])
def test_each_region_lists_its_cells_in_order(size):
    owner = np.pad(runs_of(size - 2, 7, np.random.default_rng(size)), 1).astype(np.int32)
    numbers = np.array([0, 1, 2, 3, 1, 2, 3, 0, 4], np.int32)
    members = members_of(owner, numbers, 5)
    for region in range(1, 5):
        run, cells = members.first[region], []
        while run:
            cells += range(members.starts[run], members.starts[run + 1])
            run = members.following[run]
        assert cells == list(np.flatnonzero(numbers[owner] == region))
        assert members.cells[region] == len(cells)


@pytest.mark.parametrize("longest", [1, 4, 100])
def test_on_one_plane_the_regions_are_the_connected_components_of_the_classes(longest):
    cell_map = view(1 + 0 * X).cell_map
    classes = runs_of(cell_map.grid.x.size, longest, np.random.default_rng(0)) % 3 - 1
    classes = np.where(cell_map.normals.level > 0, classes, -1).astype(np.int32)
    owner = connect_regions(cell_map, classes, no_regions(classes.size, 1)).owner
    first, second = (label(classes.reshape(-1, cell_map.grid.stride) == k)[0] for k in (0, 1))
    expected = (2 * first + np.maximum(2 * second - 1, 0)).ravel()
    expected *= np.bincount(expected)[expected] >= FEWEST_CELLS
    pairs = np.unique([owner, expected], axis=1)
    assert pairs.shape[1] == len(np.unique(owner)) == len(np.unique(expected)) > 10
