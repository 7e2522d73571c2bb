"""Every table of docs/method-outputs.md.

    python benchmarks/over_time.py [--data FOLDER] [changes] [covariance] [fusion]

The recordings come from --data or RANGE_SEG_DATA; without them only rendered streams are scored.
"""

import argparse
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from range_seg_ros import Pipeline
from range_seg_ros.evaluation import everyday, rendering
from range_seg_ros.evaluation.everyday.materials import cardboard
from range_seg_ros.evaluation.everyday.meshes import block
from range_seg_ros.evaluation.everyday.poses import at, carry
from range_seg_ros.evaluation.everyday.scene import Part
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import solids
from range_seg_ros.evaluation.sample import ROLES
from range_seg_ros.sensing.rays import pixel_rays

SEEDS = range(11, 15)  # no constant was chosen on these scenes
RECORDINGS = ("sequence", "sequence_desk", "ycbv_0000", "ycbv_0049")
BOXES = {"cube": (0.03, 0.03, 0.03), "box": (0.1, 0.07, 0.03)}  # metres
BOX_LABEL = 999
FUSED = (1, 3, 10)  # frames
TRUNCATION = 0.02  # share of the depth
MEDIAN_OF_ONE, MEDIAN_OF_TWO = 0.6745, 0.83  # of a Gaussian's size over its RMS, by dimensions


def row(*cells):
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")


def points_of(camera, depth):
    return np.dstack([*pixel_rays(camera, depth.shape), np.ones(depth.shape)]) * depth[..., None]


def table_scene(seed, sensor):
    scene, rig = everyday.random_scene(seed, "table"), everyday.random_rig(seed, sensor, (640, 480))
    return scene, rig, everyday.viewpoint(scene, rig, seed)


def recordings(data, names=RECORDINGS):
    return [(name, list(read_folder(data / name))) for name in names if data]


def orbits(frames):
    """The camera turns about the scene by a degree a frame."""
    for sensor in ("structured", "stereo", "tof"):
        yield f"table-top {sensor}", list(rendering.orbit(rendering.tabletop(1001), frames, sensor))
    for sensor in everyday.SENSORS:
        scene, rig, pose = table_scene(SEEDS[0], sensor)
        pivot = at(*scene.focus.center)
        poses = (pivot @ at(yaw=np.radians(i)) @ np.linalg.inv(pivot) @ pose for i in range(frames))
        yield (
            f"everyday {sensor}",
            [everyday.photograph(scene, rig, p, i) for i, p in enumerate(poses)],
        )


def free_place(sample, scene):
    """The point of the table that lies farthest from anything else in the image."""
    points = carry(sample.pose, points_of(sample.camera, sample.exact_depth))
    free = sample.measured & (sample.roles == ROLES.index("support"))
    free &= abs(points[..., 2] - scene.focus.center[2]) < 0.2
    room = cv2.distanceTransform(np.pad(free, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return points[np.unravel_index(room.argmax(), room.shape)]


def everyday_boxes(seed, sensor):
    """Frames of the empty table, and some with each box on it."""
    scene, rig, pose = table_scene(seed, sensor)
    empty = [everyday.photograph(scene, rig, pose, i) for i in range(11)]
    place = at(*free_place(empty[0], scene), yaw=0.5)
    for size in BOXES.values():
        parts = [Part(block(size), cardboard(np.random.default_rng(0)))]
        full = scene.plus(everyday.Body(parts, place, BOX_LABEL))
        yield empty, [everyday.photograph(full, rig, pose, 20 + i) for i in range(3)]


def tabletop_boxes(seed, sensor):
    scene = rendering.tabletop(seed, [])

    def frames(numbers, *parts):
        scenes = (replace(scene, seed=i, parts=[*scene.parts, *parts]) for i in numbers)
        return [rendering.render(each, sensor) for each in scenes]

    empty = frames(range(11))
    for width, length, height in BOXES.values():
        box = solids.Polyhedron(solids.box_corners(width, length, 0, height))
        yield empty, frames(range(20, 23), solids.Part(box, solids.placed(turn=0.5), BOX_LABEL))


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def best_threshold(empty, full, truth):
    """The overlap of the best cut on the difference of depths, chosen knowing the truth."""
    usual = np.ma.median(np.ma.masked_equal([frame.metres for frame in empty], 0), 0).filled(0)
    near = cv2.dilate(truth.view(np.uint8), np.ones((25, 25))) > 0
    rise = (usual - full.metres) * (full.measured & near)
    return max(overlap(rise > cut, truth) for cut in np.arange(0.0005, 0.03, 0.0005))


def box_scores(boxes):
    """Two seconds of the empty table, then each box for one. The frames scored are new ones."""
    scores = []
    for (*empty, still, cleared), full in boxes:
        frames, pipeline = [*empty * 7, still, *full * 10, cleared], Pipeline()
        results = [pipeline.process(frame.depth, frame.camera) for frame in frames]
        quiet, come, gone = (results[i].changes for i in (-32, -31, -1))
        truth = full[0].objects == BOX_LABEL
        scores += [overlap(come == 1, truth), overlap(gone == 2, truth)]
        scores += [best_threshold(empty, full[0], truth)]
    return [*scores, 100 * (quiet > 0).mean()]


def changes(_):
    columns = (f"{box} {how}" for box in ("Cube", "Box") for how in ("come", "gone", "best cut"))
    row("Sensor", *columns, "% marked when still")
    kinds = ("table-top", tabletop_boxes, rendering), ("everyday", everyday_boxes, everyday)
    for name, boxes, renderer in kinds:
        for sensor in renderer.SENSORS:
            scores = [box_scores(boxes(seed, sensor)) for seed in SEEDS]
            row(f"{name} {sensor}", *np.mean(scores, axis=0).tolist())


def plane_errors(samples):
    """By frame: for each large plane with a lasting id, its errors over their stated deviations."""
    pipeline, tracks, frames = Pipeline(), defaultdict(list), defaultdict(list)
    for sample in samples:
        for plane in pipeline.process(sample.depth, sample.camera).surfaces:
            if plane.kind == "plane" and plane.pixels >= 500:
                tracks[plane.label].append((sample.pose, plane))
    for track in (track for track in tracks.values() if len(track) >= 8):
        usual = np.median([pose[:3, :3] @ plane.normal for pose, plane in track], axis=0)
        usual /= np.linalg.norm(usual)
        middle = np.median([carry(pose, plane.centroid) for pose, plane in track], axis=0)
        points = [np.linalg.solve(pose, [*middle, 1]) for pose, _ in track]
        heights = np.einsum("ij,ij->i", points, [[*p.normal, p.offset] for _, p in track])
        heights -= np.median(heights)
        for (pose, plane), point, height in zip(track, points, heights, strict=True):
            tilt = np.linalg.norm(np.cross(pose[:3, :3] @ plane.normal, usual))
            terms = np.array([height, *usual, *np.cross(middle, usual)])
            terms /= np.sqrt(point @ plane.covariance @ point)
            offset = (plane.offset - usual @ (pose[:3, 3] - middle)) / plane.covariance[3, 3] ** 0.5
            tilt /= np.trace(plane.covariance[:3, :3]) ** 0.5
            frames[id(pose)].append([tilt, offset, *terms])
    return [np.array(planes) for planes in frames.values()]


def without_pose_error(planes):
    """What no rigid motion of a frame explains of its planes' distances, on the same scale."""
    distances, motions = planes[:, 2], planes[:, 3:]
    rest = np.eye(len(planes)) - motions @ np.linalg.pinv(motions)
    return (rest @ distances / np.sqrt(rest.diagonal().clip(1e-9)))[rest.diagonal() > 0.2]


def covariance(data):
    row("Stream", "Normal", "Offset", "Distance", "Distance, poses corrected")
    for name, samples in [*recordings(data), *orbits(12)]:
        frames = plane_errors(samples)
        tilts, offsets, distances = np.vstack(frames)[:, :3].T
        corrected = np.concatenate([without_pose_error(planes) for planes in frames])
        sizes = (
            np.median(abs(d)) / MEDIAN_OF_ONE if d.size else ""
            for d in (offsets, distances, corrected)
        )
        row(name, np.median(tilts) / MEDIAN_OF_TWO, *sizes)


def signed_distances(points, normals, sample, depth):
    """What one frame adds to a truncated signed distance field at these points, or NaN."""
    seen, camera = carry(np.linalg.inv(sample.pose), points), sample.camera
    pixels = np.rint(seen[:, :2] / seen[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy))
    inside = ((pixels >= 0) & (pixels < depth.shape[::-1])).all(1)
    u, v = (pixels * inside[:, None]).astype(int).T
    off = carry(sample.pose, points_of(camera, depth)[v, u]) - points
    near = inside & (np.linalg.norm(off, axis=1) < TRUNCATION * seen[:, 2])
    return np.where(near, (off * normals).sum(1), np.nan)


def fused(distances):
    return np.ma.masked_invalid(distances).mean(axis=0).filled(np.nan)


def fusion(data):
    """The field's value on the true surface is how far the mesh lies from it."""
    row("Stream", *(f"{n} fused: raw, fitted" for n in FUSED))
    for name, samples in [*recordings(data, RECORDINGS[:1]), *orbits(max(FUSED))]:
        pipeline, middle = Pipeline(), samples[len(samples) // 2]
        used, others = samples[: max(FUSED)], samples[len(samples) // 2 + 1 :]
        depth, normals = middle.exact_depth, middle.exact_normals
        if depth is None:
            depth, normals = middle.metres, Pipeline().process(middle.depth, middle.camera).normals
        points, normals = (
            a[::3, ::3].reshape(-1, 3) for a in (points_of(middle.camera, depth), normals)
        )
        known = np.isfinite(points + normals).all(1) & (points[:, 2] > 0)
        probes = carry(middle.pose, points[known]), normals[known] @ middle.pose[:3, :3].T
        truth = 0.0
        if middle.exact_depth is None:  # the raw depth of later frames stands in for it
            truth = fused([signed_distances(*probes, s, s.metres) for s in others])
        raw = [signed_distances(*probes, s, s.metres) for s in used]
        depths = (pipeline.process(s.depth, s.camera).fitted_depth for s in used)
        fitted = [signed_distances(*probes, s, d) for s, d in zip(used, depths, strict=True)]
        errors = (abs(np.array([fused(raw[:n]), fused(fitted[:n])]) - truth) for n in FUSED)
        means = (1000 * both[:, np.isfinite(both).all(0)].mean(1) for both in errors)
        row(name, *(f"{a:.2f}, {b:.2f}" for a, b in means))


def main():
    tables = {table.__name__: table for table in (changes, covariance, fusion)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all")
    parser.add_argument("--data", type=Path, default=os.environ.get("RANGE_SEG_DATA") or None)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.tables or tables:
        tables[name](arguments.data)
        print()


if __name__ == "__main__":
    main()
