"""How long the everyday renderer takes, and how the pipeline scores on its frames."""

import argparse
import time

import cv2
import numpy as np

from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.scorecard import evaluate, shown

SETS = [("table", "stereo"), ("clutter", "stereo"), ("table", "structured"), (None, None)]
SHOWN = ("pieces", "purity", "outline_marked", "whole", "real")


def timed(count, layout, sensor, seconds):
    for seed in range(count):
        start = time.process_time()
        sample = everyday(seed, layout, sensor)
        if sample.depth.shape == (480, 640):
            seconds.append(time.process_time() - start)
        yield sample


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=60)
    count = parser.parse_args().frames
    cv2.setNumThreads(1)
    everyday(0, "heap", "stereo")  # loads the kernels and MuJoCo
    print("layout", "sensor", *SHOWN, "mean CPU seconds at 640x480", sep=" | ")
    for layout, sensor in SETS:
        seconds = []
        scores = evaluate(timed(count, layout, sensor, seconds))
        cells = (shown(name, scores[name]) for name in SHOWN)
        print(layout or "any", sensor or "any", *cells, f"{np.mean(seconds):.2f}", sep=" | ")


if __name__ == "__main__":
    main()
