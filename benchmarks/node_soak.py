"""A long run of the node, with malformed messages and camera restarts mixed in.

It exits with status 1 if the node misses one of the targets that it prints.
"""

import argparse
import signal
import sys
import tempfile
from itertools import cycle

import node_load
import numpy as np
from node_load import Load, Rig, resident_megabytes
from sensor_msgs.msg import Image

BLOCK = 50  # good frames between two malformed ones
SETTLED = 1000  # frames, after which memory must not grow
MOST_GROWTH = 5.0  # MB; the allocator's own swing is a few frames' worth
MALFORMED = (
    Image(),
    Image(height=480, width=640, encoding="rgb8", step=1920, data=bytes(480 * 1920)),
    Image(height=480, width=640, encoding="16UC1", step=1280, data=bytes(1000)),
    Image(height=480, width=640, encoding="32FC1", step=640, data=bytes(480 * 640)),
    Image(height=60000, width=60000, encoding="16UC1", step=120000),
    Image(height=9, width=900, encoding="16UC1", step=1800, data=bytes(9 * 1800)),
)


def soak(rig, film, frames, rate, restart_every):
    node = rig.start_node()
    load, malformed, memory = Load(rig, film), cycle(MALFORMED), {}
    load.settle(rate)
    while load.sent < frames:
        load.play(BLOCK, rate)
        load.send(next(malformed), rate)
        memory[load.sent] = resident_megabytes(node)
        if load.sent % restart_every < BLOCK and load.sent < frames:
            rig.spin(0.1)
            load.driver.close()
            rig.spin(0.6)
            load.driver = rig.camera()  # sends at once, without waiting to be discovered
            print(f"{load.sent} frames, {memory[load.sent]:.0f} MB; camera restarted", flush=True)
    rig.spin(0.5)

    share, peak = len(load.latencies) / load.sent, resident_megabytes(node, "VmHWM")
    settled = [size for sent, size in memory.items() if sent >= min(SETTLED, frames // 2)]
    growth = np.median(settled[-5:]) - np.median(settled[:5])
    median, worst = 1e3 * np.percentile(load.latencies, [50, 99])
    print(f"Latency: median {median:.1f} ms, 99th percentile {worst:.1f} ms")
    faults = node.log.count("Traceback")
    on_sigterm = node.stop(signal.SIGTERM)
    node = rig.start_node()
    total = load.sent
    load.settle(rate)
    on_sigint = node.stop(signal.SIGINT)
    return {
        f"{share:.2%} of {total} good frames answered (at least 99%)": share >= 0.99,
        f"{peak:.0f} MB resident at most (under 400)": peak < 400,
        f"{growth:+.1f} MB since settling (under {MOST_GROWTH:g})": growth < MOST_GROWTH,
        f"{faults} tracebacks in the log": not faults,
        f"exit status {on_sigterm} on SIGTERM": on_sigterm == 0,
        f"exit status {on_sigint} on SIGINT": on_sigint == 0,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=20000)
    parser.add_argument("--rate", type=float, default=30.0, help="Hz")
    parser.add_argument("--restart-every", type=int, default=1000, metavar="FRAMES")
    node_load.add_arguments(parser)
    arguments = parser.parse_args()
    film = node_load.prepare(arguments)
    print(f"Frames: {film.name} at {arguments.rate:g} Hz")
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        targets = soak(rig, film, arguments.frames, arguments.rate, arguments.restart_every)
    for text, met in targets.items():
        print("met   " if met else "MISSED", text)
    sys.exit(not all(targets.values()))
