"""Empties seeded totes in a simulated cell, and leaves a video and the score."""

import argparse
import sys
from pathlib import Path

import cv2

from range_seg_ros.evaluation.everyday import SENSORS
from simulation.cell import THINGS, Cell
from simulation.episode import SUCTION, Robot, empty_tote
from simulation.gripper import Outcome
from simulation.link import connected
from simulation.pictures import draw_step
from simulation.score import Score, shortfalls, summary

_VIDEO_RATE = 2.0  # steps a second


def main() -> None:
    parser = argparse.ArgumentParser("python -m simulation", description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=range(20), help="0 to 19 by default")
    parser.add_argument("--things", type=int, default=THINGS, help="in each tote")
    parser.add_argument("--sensor", choices=SENSORS, help="by default each seed draws its own")
    parser.add_argument("--depth-only", action="store_true", help="send the node no colour")
    parser.add_argument("--out", type=Path, default=Path("out/picking"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)

    video, scores = cv2.VideoWriter(), []
    try:
        for seed in arguments.seeds:
            cell = Cell(seed, arguments.things, arguments.sensor)
            scores.append(_work(cell, not arguments.depth_only, video, arguments.out))
            print(scores[-1], flush=True)
    finally:
        video.release()
    print(f"\n{summary(scores)}\nThe video, and a picture of each failure, are in {arguments.out}")
    sys.exit("; ".join(shortfalls(scores)) or None)


def _work(cell: Cell, use_color: bool, video: cv2.VideoWriter, folder: Path) -> Score:
    robot, seed, outcomes = Robot(), cell.seed, []
    with connected(cell, use_color) as link:
        for number, step in enumerate(empty_tote(cell, robot, link.ask), 1):
            caption = f"Tote {seed}, {cell.rig.name}, look {number}: "
            caption += f"objects reported: {step.answer.object_count}"
            if step.grasp is not None and step.outcome:
                outcomes.append(step.outcome)
                tool = "Suction" if step.grasp["tool"] == SUCTION else "Jaws"
                caption += f". {tool}: {step.outcome.value}"
            caption += f". Things left: {len(cell.physics.bodies)}"
            picture = draw_step(step, cell.rig.camera, caption)
            if not video.isOpened():
                code, size = cv2.VideoWriter.fourcc(*"mp4v"), picture.shape[1::-1]
                video.open(str(folder / "picking.mp4"), code, _VIDEO_RATE, size)
            video.write(picture)
            if step.outcome not in (None, Outcome.PICKED):
                cv2.imwrite(str(folder / f"tote_{seed:02d}_look_{number:02d}.jpg"), picture)
    cv2.imwrite(str(folder / f"tote_{seed:02d}_end.jpg"), picture)
    return Score.of(cell, outcomes, step, robot.sees_nothing)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
