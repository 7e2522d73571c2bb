"""The promises of the Python interface."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from plain_scenes import BOX, CAMERA, box_before_wall

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.evaluation.rendering import orbit, render, tabletop

HERE = Path(__file__).parent
IMAGES = ("labels", "boundaries", "objects", "edges", "fitted_depth", "normals")
SCENE = render(tabletop(4, cluttered=True), "stereo", (160, 120)).depth


def assert_same(first, second):
    for name in IMAGES:
        assert np.array_equal(getattr(first, name), getattr(second, name), equal_nan=True), name
    assert first.surfaces.table["area"].tolist() == second.surfaces.table["area"].tolist()


def test_another_process_gives_the_same_result_and_imports_no_ros(tmp_path):
    script = (
        "import sys, numpy, plain_scenes as s; from range_seg_ros import Pipeline;"
        "r = Pipeline().process(s.box_before_wall(), s.CAMERA);"
        "numpy.save(sys.argv[1], [r.labels, r.boundaries]); assert 'rclpy' not in sys.modules"
    )
    paths = os.pathsep.join([str(HERE), str(HERE.parent)])
    command = [sys.executable, "-c", script, tmp_path / "out.npy"]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": paths})
    result = Pipeline().process(box_before_wall(), CAMERA)
    assert np.array_equal(np.load(tmp_path / "out.npy"), [result.labels, result.boundaries])


def test_results_outlive_later_frames_and_do_not_depend_on_threads_or_resets():
    samples = list(orbit(tabletop(3), 4, "stereo"))
    plain, threaded = Pipeline(), Pipeline(Config(threads=2))
    threaded.process(box_before_wall(), CAMERA)
    threaded.reset()
    read_late = [threaded.process(sample.depth, sample.camera) for sample in samples]
    for sample, late in zip(samples, read_late, strict=True):
        assert_same(plain.process(sample.depth, sample.camera), late)


def test_any_strides_will_do_and_the_input_is_left_alone():
    depth = box_before_wall()
    depth[5:9, 5:9] = np.nan
    expected = Pipeline().process(depth.copy(), CAMERA)
    views = (depth, np.asfortranarray(depth), depth.repeat(2, 1)[:, ::2], depth[::-1].copy()[::-1])
    for view in (*views, np.ma.masked_invalid(depth)):
        before = view.tobytes()
        assert_same(Pipeline().process(view, CAMERA), expected)
        assert view.tobytes() == before
        assert view.flags.writeable


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.zeros((8, 8, 3)), "single-channel"),
        (np.zeros((0, 8)), "empty"),
        (np.zeros((8, 8), bool), "integers or floats"),
        (None, "2-D"),
        (np.broadcast_to(np.uint16(1), (60_000, 60_000)), "32 megapixels"),
    ],
)
def test_unusable_depth_is_refused_with_its_cause(depth, cause):
    pipeline = Pipeline()
    with pytest.raises(ValueError, match=cause):
        pipeline.process(depth, CAMERA)
    assert len(pipeline.process(box_before_wall(), CAMERA).surfaces) == 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Camera(0, 0, 0, 0), "not calibrated"),
        (lambda: Camera(500, 500, np.nan, 240), "cx must be a finite number"),
        (lambda: Camera(500, 500, 320, 240, depth_scale=-1), "metres per unit"),
        (lambda: Config(threads=3), "from 1 to 2"),
        (lambda: Config(min_depth=2, max_depth=1), "must exceed"),
        (lambda: Config(min_surface_pixels=True), "whole number"),
        (lambda: Config.from_mapping({"max_dept": 1}), "did you mean 'max_depth'"),
    ],
)
def test_unusable_settings_are_refused_with_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def awkward_frame(random):
    shape = tuple(random.integers(1, random.choice([6, 40, 120]), 2))
    v, u = np.indices(shape)
    tile = random.integers(1, 14)
    depth = [
        random.integers(0, 65536, shape).astype(np.uint16),
        np.frombuffer(random.bytes(4 * v.size), np.float32).reshape(shape),
        10 ** random.uniform(-7, 7) * (1 + random.normal(0, 0.02) * u + random.normal(0, 0.02) * v),
        random.uniform(0.3, 3, shape)[v // tile, u // tile],
        np.hypot(u - 20, v - 20) * random.uniform(0, 0.05) + random.uniform(0, 1),
        SCENE[: shape[0], : shape[1]],
        SCENE,
    ][random.integers(7)]
    depth = np.where(random.random(depth.shape) < random.choice([0, 0, 0.05, 0.5, 1]), 0, depth)
    focal = 10 ** random.uniform(-1, 5) if random.random() < 0.3 else 140
    lens = random.normal(0, 0.5, 4) * (random.random() < 0.2)
    centre = random.uniform(-20, 120, 2)
    return depth, Camera(focal, focal, *centre, distortion=lens, fisheye=random.random() < 0.1)


@pytest.mark.parametrize("method", ["refined", "published"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("RANGE_SEG_FUZZ_SEEDS", 4))))
def test_any_array_gives_a_consistent_result(seed, method):
    random = np.random.default_rng(seed)
    pipeline = Pipeline(Config(surface_method=method, min_surface_pixels=1 + 49 * (seed % 2)))
    for number in range(160):
        if number % 4 == 0 or random.random() < 0.4:
            depth, camera = awkward_frame(random)
            color = random.integers(0, 256, (2, 3), np.uint8)[random.integers(0, 2, depth.shape)]
            color[random.random(len(depth)) < 0.9] = 90
            color = color if random.random() < 0.3 else None
        else:  # the stream goes on
            depth = np.roll(depth, random.integers(-1, 2, 2), (0, 1))
        result = pipeline.process(depth, camera, color=color)
        for name in IMAGES:
            assert getattr(result, name).shape[:2] == depth.shape
        assert not result.labels[result.observation.inverse == 0].any()
        table = result.surfaces.table
        labels, sizes = np.unique(result.labels[result.labels > 0], return_counts=True)
        assert dict(zip(labels, sizes, strict=True)) == dict(table[["label", "pixels"]].tolist())
        assert (np.diff(table["pixels"]) <= 0).all()
        for name in ("area", "centroid", "normal", "offset", "rms"):
            assert np.isfinite(table[name]).all(), name
        assert (table["area"] >= 0).all()
        assert (table["offset"] >= 0).all()
        assert set(result.surfaces.outlines) <= set(labels)
        assert len(result.object_list) == np.count_nonzero(np.unique(result.objects))


@pytest.mark.parametrize("cut", range(4))
def test_any_array_may_end_within_a_cell_and_within_a_colored_patch(cut):
    depth = box_before_wall()[: 240 - cut, : 320 - cut]
    color = np.full((*depth.shape, 3), (200, 170, 140), np.uint8)
    color[BOX], color[-30:, -30:] = (30, 150, 40), (20, 40, 160)
    result = Pipeline().process(depth, CAMERA, color=color)
    assert np.array_equal(result.labels, Pipeline().process(depth, CAMERA).labels)


def test_more_surfaces_than_there_are_ids_keeps_the_largest():
    v, u = np.indices((2400, 2400))
    depth = np.where((u % 12 < 8) & (v % 12 < 8), 1000 + 300 * ((u // 12 + v // 12) % 2), 0)
    depth[:400, :400] = 2000
    result = Pipeline().process(depth, Camera(2000, 2000, 1200, 1200))
    assert result.surfaces[0].pixels == 400 * 400
    assert 10_000 < len(result.surfaces) == len(np.unique(result.labels)) - 1


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_docs_run(page, capsys):
    examples = re.findall(
        r"```python\n(.*?)```", (HERE.parent / page).read_text("utf-8"), re.DOTALL
    )
    exec("\n".join(examples), {})
    assert "plane" in capsys.readouterr().out


def test_rows_without_depth_keep_nothing_of_an_earlier_frame():
    full = box_before_wall()
    band = np.where((np.arange(240) // 50 == 1)[:, None], full + 0.5, 0)
    pipeline = Pipeline()
    pipeline.process(full, CAMERA)
    after, fresh = pipeline.process(band, CAMERA), Pipeline().process(band, CAMERA)
    assert np.array_equal(after.labels > 0, band > 0)
    assert after.surfaces.table["pixels"].tolist() == fresh.surfaces.table["pixels"].tolist()
    assert after.surfaces.table["offset"] == pytest.approx(fresh.surfaces.table["offset"])
