"""The node as a process: rates, CPU time, idling, start-up and the cost of each output."""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import node_load
import numpy as np
from node_load import WHOLE_JOB, Film, Load, Rig, cpu_seconds
from threadpoolctl import threadpool_limits

from range_seg_ros import Pipeline
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.ros.messages import Serialiser

SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080))


@contextmanager
def new_rig():
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        yield rig


def drive(film, rate, seconds, topics=WHOLE_JOB, start=Rig.start_node):
    """The share of frames answered, the rate sent, their latencies, and CPU ms for each."""
    with new_rig() as rig:
        node = start(rig)
        load = Load(rig, film, topics)
        load.settle(rate)
        cpu, began = cpu_seconds(node), time.monotonic()
        load.play(round(rate * seconds), rate)
        sent_rate = load.sent / (time.monotonic() - began)
        rig.spin(0.5)
        cpu = 1e3 * (cpu_seconds(node) - cpu) / (len(load.latencies) or np.nan)
        return len(load.latencies) / load.sent, sent_rate, 1e3 * np.array(load.latencies), cpu


def rates(film, seconds):
    print("\n| Frames | Sent | Answered | Median latency | 99th percentile | CPU a frame |")
    print("|---|---|---|---|---|---|")
    for frames, rate in ((film, 30), (film, 90), (Film.render((1280, 720)), 30)):
        share, sent_rate, latencies, cpu = drive(frames, rate, seconds)
        median, worst = np.percentile(latencies, [50, 99])
        print(
            f"| {frames.name} | {sent_rate:.1f} Hz | {share:.1%} | {median:.1f} ms "
            f"| {worst:.1f} ms | {cpu:.2f} ms |"
        )


def pipeline_ms(film, pause):
    """CPU time of the whole job in this process. A pause lets the processor's caches go cold."""
    pipeline, times = Pipeline(), []
    with threadpool_limits(1):
        for depth in film.frames * 3:
            time.sleep(pause)
            began = time.thread_time()
            result = pipeline.process(depth, film.camera)
            _ = result.labels, result.boundaries, result.surfaces.table
            times.append(time.thread_time() - began)
    return 1e3 * np.mean(times[len(film.frames) :])


def overhead(film, seconds):
    relay = Path(__file__).with_name("node_pass_through.py")
    floor = drive(film, 30, seconds, ["labels"], lambda rig: rig.start_script(relay))[3]
    ours = drive(film, 30, seconds)[3]
    print(f"\nCPU a frame at 30 Hz: the node {ours:.2f} ms, a pass-through node {floor:.2f} ms")
    for name, pause in (("at 30 Hz", 1 / 30), ("back to back", 0)):
        alone = pipeline_ms(film, pause)
        print(
            f"  the difference is {(ours - floor) / alone:.2f} times the pipeline's "
            f"{alone:.2f} ms {name}"
        )


def idle(film, seconds):
    with new_rig() as rig:
        node = rig.start_node()
        load = Load(rig, film, topics=())
        for name, wait in (
            ("no frames", lambda: rig.spin(seconds)),
            ("30 Hz frames and no subscriber", lambda: load.play(round(30 * seconds), 30)),
        ):
            before = cpu_seconds(node)
            wait()
            print(f"\nIdle, {name}: {(cpu_seconds(node) - before) / seconds:.2%} of a core")


def start_up(film, _):
    with new_rig() as rig:
        rig.start_node().stop()  # compiles, if that is still to do
        ready, first = [], []
        for _ in range(3):
            load, began = Load(rig, film), time.monotonic()
            node = rig.start_node()
            ready.append(time.monotonic() - began)
            rig.wait_for(lambda load=load: load.play(1, 30) or load.latencies)
            first.append(time.monotonic() - began)
            load.driver.close()
            node.stop()
    print(
        f"\nStart-up: ready in {np.median(ready):.2f} s, first result in {np.median(first):.2f} s"
    )


def outputs(_, seconds):
    films = [Film.render(size) for size in SIZES[1::2]]
    print("\nCPU ms a frame at 10 Hz, by subscribed output; in brackets, the share answered")
    print(f"| Output | {' | '.join(film.name for film in films)} |\n|---{'|---' * len(films)}|")
    for name, topics in {**{topic: [topic] for topic in OUTPUTS}, "all": list(OUTPUTS)}.items():
        runs = [drive(film, 10, seconds / 3, topics) for film in films]
        cells = [f"{cpu:.1f}" + f" ({share:.0%})" * (share < 0.99) for share, _, _, cpu in runs]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def large(film, seconds):
    print("\n| Frames | Outputs | Sent | Answered | Median latency | CPU a frame |")
    print("|---|---|---|---|---|---|")
    for frames in (film, *map(Film.render, SIZES[2:])):
        share, sent_rate, latencies, cpu = drive(frames, 30, seconds, ["surfaces", "points"])
        print(
            f"| {frames.name} | surfaces, points | {sent_rate:.1f} Hz | {share:.1%} "
            f"| {np.median(latencies):.1f} ms | {cpu:.1f} ms |"
        )


def messages(*_):
    print("\nCPU ms to make a message of a result that is already computed")
    header = {"stamp": {}, "frame_id": "camera"}
    for film in map(Film.render, SIZES[1::2]):
        pipeline = Pipeline()
        results = [pipeline.process(depth, film.camera) for depth in film.frames[::4]]
        for topic, output in OUTPUTS.items():
            serialiser, times = Serialiser(), []
            for result in results * 3:
                began = time.thread_time()
                serialiser.serialise(output.message_type, output.payload(result), header)
                times.append(time.thread_time() - began)
            print(f"  {film.name}, {topic}: {1e3 * np.median(times[len(results) :]):.2f}")


PARTS = {
    part.__name__: part for part in (rates, overhead, idle, start_up, outputs, large, messages)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=float, default=15.0, help="of each measurement")
    node_load.add_arguments(parser)
    arguments = parser.parse_args()
    film = node_load.prepare(arguments)
    for name in arguments.only:
        PARTS[name](film, arguments.seconds)
