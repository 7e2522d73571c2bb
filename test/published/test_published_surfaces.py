"""Each step of Xiang and Wang's method against a plain reference or a case worked out by hand."""

import numpy as np
import pytest
from scipy import ndimage

from range_seg_ros import Camera
from range_seg_ros.clustering.directions import direction
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.published import mixtures
from range_seg_ros.published.jumps import find_jumps, label_jumps
from range_seg_ros.published.normals import SUB_WINDOWS, WINDOW, find_normals
from range_seg_ros.published.regions import connect_regions, merge_regions
from range_seg_ros.published.surfaces import published_regions
from range_seg_ros.sensing.rays import pixel_rays

T_ANGLE = np.radians(8)


def rays_of(shape):
    return pixel_rays(Camera(800, 800, shape[1] / 2, shape[0] / 2), shape)


def facing(right, down=0):
    vector = np.array([*np.tan(np.radians([right, down])), -1])
    return vector / np.linalg.norm(vector)


def plane_depth(normal, rays, distance=1):
    return np.float32(distance * normal[2] / (normal[0] * rays.x + normal[1] * rays.y + normal[2]))


def test_jumps_lie_on_both_sides_of_a_step_and_on_the_rim_of_a_hole():
    depth = np.float32([[1, 1.005, 1.02, 1.02, 1.02, 0]])
    assert find_jumps(depth, 0.01).tolist() == [[0, 1, 1, 0, 1, 0]]
    assert np.array_equal(find_jumps(depth.T, 0.01), find_jumps(depth, 0.01).T)


def test_a_jump_takes_the_commonest_label_and_passes_it_to_no_other_jump():
    labels = np.int32([[1, 2, 0, 0], [2, 0, 0, 0], [0, 0, 0, 0]])
    assert label_jumps(labels, labels == 0).tolist() == [[1, 2, 2, 0], [2, 2, 2, 0], [2, 2, 0, 0]]


def eigen_plane(points):
    values, vectors = np.linalg.eigh(np.cov(points.T, bias=True))
    cosine = vectors[:, 0] @ points.mean(0) / np.linalg.norm(points.mean(0))
    return values[0] / cosine**2, -np.sign(cosine) * vectors[:, 0]


@pytest.mark.parametrize("seed", range(3))
def test_normals_are_those_of_a_plain_flood_fill_and_nine_eigenproblems(seed):
    random, rays, reach = np.random.default_rng(seed), rays_of((40, 50)), WINDOW // 2
    depth = np.maximum(plane_depth(facing(50, 10), rays), plane_depth(facing(-30), rays))
    depth += random.normal(0, 0.0003, depth.shape).astype(np.float32)
    depth[random.random(depth.shape) < 0.1 + 0.1 * seed] = 0
    normals = find_normals(depth, rays, 0.012)
    points = np.dstack([rays.x, rays.y, np.ones(depth.shape)]) * depth[..., None]
    points = np.pad(points, ((reach, reach), (reach, reach), (0, 0)))
    fits = set()
    for row, column in random.permutation(np.argwhere(depth))[:150]:
        window = points[row : row + WINDOW, column : column + WINDOW]
        pieces = ndimage.label(abs(window[..., 2] - depth[row, column]) <= 0.012)[0]
        grown = pieces == pieces[reach, reach]
        if grown.sum() < 20:
            continue
        sets = [grown & sub for sub in SUB_WINDOWS if grown[sub].mean() >= 0.5]
        planes = [eigen_plane(window[part]) for part in (sets if grown.mean() >= 0.5 else [grown])]
        expected = min(planes, key=lambda plane: plane[0])[1]
        assert normals[row, column] == pytest.approx(expected, abs=1e-3)
        fits.add(len(planes) > 1)
    assert fits == {False, True}
    assert not normals[depth == 0].any()


def test_normals_stay_sharp_up_to_a_crease():
    rays, left, right = rays_of((40, 60)), facing(-25), facing(25)
    normals = find_normals(np.maximum(plane_depth(left, rays), plane_depth(right, rays)), rays, 1)
    assert normals[20, :30] == pytest.approx(np.tile(left, (30, 1)), abs=1e-3)
    assert normals[20, 31:] == pytest.approx(np.tile(right, (29, 1)), abs=1e-3)


def test_the_samples_of_a_full_image_are_the_papers_grid():
    normals = np.tile(np.float32(facing(0)), (512, 512, 1))
    normals[::16, ::16] = facing(30)
    samples = mixtures.sample_normals(normals, 1024, T_ANGLE)
    assert samples.x == pytest.approx(np.full(1024, 2 * np.sin(np.radians(15))))


@pytest.mark.parametrize("seed", range(3))
def test_merging_finds_the_faces_in_a_few_runs(seed):
    faces = np.array([facing(0), facing(20), facing(-40, 30), facing(10, -60)])
    noise = np.random.default_rng(seed).normal(0, 0.02, (4, 256, 3))
    normals = np.float32(faces[:, None] + noise)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    runs = mixtures.adaptive_clustering(
        mixtures.sample_normals(normals, 1024, T_ANGLE), 20, T_ANGLE
    )
    assert len(runs[0].mixture) == 20
    assert len(runs) <= 6
    mixture = mixtures.select_model(runs)
    means = np.array([direction(part["mean_x"], part["mean_y"]) for part in mixture])
    assert len(means) == 4
    classes = mixtures.nearest_means(normals, mixture)
    assert (classes - 1 == (faces @ means.T).argmax(1)[:, None]).all()


@pytest.mark.parametrize(
    ("scores", "chosen"),
    [([5], 0), ([9, 3, 1], 2), ([1, 6, 2, 8, 4], 3), ([1, 6, 2, 7], 3), ([9, 1, 5, 4], 2)],
)
def test_the_model_is_the_best_local_maximum_or_the_last(scores, chosen):
    assert mixtures.select_model([mixtures.Run(*run) for run in enumerate(scores)]) == chosen


def merged_strips(*strips):
    """The final labels of adjoining strips, 20 pixels high, given as (width, tilt in degrees)."""
    widths, tilts = zip(*strips, strict=True)
    labels = np.tile(np.repeat(np.arange(1, len(strips) + 1, dtype=np.int32), widths), (20, 1))
    rays = rays_of(labels.shape)
    depth = np.choose(labels - 1, [plane_depth(facing(0, tilt), rays) for tilt in tilts])
    return merge_regions(labels, depth, rays, T_ANGLE, 200)[0, np.cumsum(widths) - 1].tolist()


def test_a_seed_absorbs_neighbours_within_the_angle():
    assert merged_strips((20, 7), (50, 0), (20, -9), (15, 0)) == [1, 1, 2, 3]


def test_a_seed_is_refitted_as_it_grows():
    assert merged_strips((30, 0), (29, 7), (20, 10)) == [1, 1, 1]
    assert merged_strips((90, 0), (29, 7), (20, 10)) == [1, 1, 2]


def test_small_regions_join_their_largest_neighbour_unless_it_is_small():
    assert merged_strips((20, 0), (3, 20), (30, 40)) == [2, 1, 1]
    assert merged_strips((20, 0), (4, 20), (2, 40), (3, 60)) == [1, 1, 0, 0]


def test_large_regions_that_a_small_one_parted_merge_in_the_last_pass():
    assert merged_strips((30, 0), (2, 40), (20, 0)) == [1, 1, 1]


def test_regions_do_not_connect_across_a_corner():
    assert connect_regions(np.int32([[1, 2, 0], [2, 1, 1]])).tolist() == [[1, 3, 0], [4, 2, 2]]


@pytest.mark.parametrize("noise", [0, 0.0005])
def test_a_pyramid_before_a_wall_has_five_regions(surface_preset, noise):
    rays = rays_of((160, 200))
    sides = [plane_depth(facing(*tilt), rays) for tilt in ((35, 0), (-35, 0), (0, 35), (0, -35))]
    inside = np.maximum(abs(rays.x), abs(rays.y)) < 0.08
    truth = np.where(inside, np.argmax(sides, axis=0) + 2, 1)
    depth = np.where(inside, np.max(sides, axis=0), 1.3)
    depth = depth + np.random.default_rng(0).normal(0, noise, depth.shape)
    labels = published_regions(np.float32(1 / depth), rays, surface_preset)
    assert len(classify(truth, labels).correct) == labels.max() == 5


def test_the_preset_finds_78_percent_of_abws_regions(data, surface_preset):
    correct = true = 0
    for sample in read_folder(data / "abw"):
        rays = pixel_rays(sample.camera, sample.depth.shape)
        labels = published_regions(np.nan_to_num(1 / sample.metres), rays, surface_preset)
        correct += len(classify(sample.surfaces, labels).correct)
        true += np.count_nonzero(np.unique(sample.surfaces))
    assert correct / true >= 0.78
