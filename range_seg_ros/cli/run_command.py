"""`range-seg run`: segment images and bags into files."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event

from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from range_seg_ros.camera import Camera
from range_seg_ros.cli.destination import Destination, sole_writer
from range_seg_ros.cli.job import Job
from range_seg_ros.cli.plan import plan_recordings
from range_seg_ros.cli.report import Report
from range_seg_ros.cli.writers import Products
from range_seg_ros.config import Config
from range_seg_ros.io.camera_files import read_calibration
from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.color_images import decode_mask_picture
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.output_kinds import BAG_SUFFIX, OUTPUT_KINDS, VIDEO_SUFFIX
from range_seg_ros.io.sources import SourceOptions, stream_options
from range_seg_ros.pipeline import warm_up

_MOST_WRITERS = 6  # threads; encoding a frame takes about this many times as long as segmenting it


def run(arguments: Namespace, config: Config) -> int:
    report = Report(arguments.quiet)
    options = _source_options(arguments)
    recordings = plan_recordings(arguments.inputs, arguments.out, report)
    mask = None
    if arguments.mask:
        with naming(arguments.mask):
            mask = decode_mask_picture(arguments.mask.read_bytes())
        recordings = [replace(each, shared_inputs=[arguments.mask]) for each in recordings]
    jobs = min(effective_n_jobs(arguments.jobs), len(recordings))
    products = _products(arguments, jobs)
    with sole_writer(arguments.out, report.warn):
        destination = Destination(
            recordings, products, (config, options), arguments.overwrite, arguments.resume
        )
        warm_up(report.say)
        if not options.sequence and any(recording.count > 1 for recording in recordings):
            report.say("each image is segmented on its own; --sequence keeps ids through them")
        with _stop_on_signals() as stop:
            job = Job(config, options, products, destination, report, stop, mask)
            # The kernels and codecs release the GIL, so threads use the cores with one start-up.
            Parallel(jobs, backend="threading", batch_size=1)(map(delayed(job.run), recordings))
    report.finish(arguments.out, jobs)
    if stop.is_set():
        raise KeyboardInterrupt
    return int(report.failed)


def _source_options(arguments: Namespace) -> SourceOptions:
    calibration = None
    if arguments.camera:
        calibration = read_calibration(arguments.camera)
    elif arguments.intrinsics:
        calibration = Calibration.from_camera(Camera(*arguments.intrinsics))
    stream = stream_options(arguments.stream)
    return replace(
        stream,
        calibration=calibration,
        depth_scale=arguments.depth_scale or stream.depth_scale,
        topic=arguments.topic,
        info_topic=arguments.info_topic,
        sequence=arguments.sequence,
        target_frame=arguments.target_frame.strip().lstrip("/") or stream.target_frame,
        use_color=False
        if arguments.no_color
        else True
        if arguments.color_topic
        else stream.use_color,
        reads_pose_files=not arguments.no_pose,
        color_topic=arguments.color_topic,
        mask_topic=arguments.mask_topic,
    )


def _products(arguments: Namespace, jobs: int) -> Products:
    kinds = [OUTPUT_KINDS[name] for name in arguments.outputs]
    files = () if arguments.no_files else tuple(file for kind in kinds for file in kind.files)
    bag = arguments.bag or arguments.bag_storage
    topics = tuple(topic for kind in kinds for topic in kind.topics if bag)
    if bag and not topics:
        raise ValueError("the node has no topic for normals, so the bag needs other --outputs")
    if not (files or topics or arguments.video):
        raise ValueError("--no-files leaves nothing to write; add --bag or --video")
    outputs = arguments.outputs if files or topics else ()
    outputs += ("objects",) * ("markers" in topics) + ("preview",) * arguments.video
    threads = min(max(cpu_count() // jobs, 1), _MOST_WRITERS)
    whole_files = (BAG_SUFFIX,) * bool(topics) + (VIDEO_SUFFIX,) * arguments.video
    storage = arguments.bag_storage or "sqlite3"
    return Products(outputs, files, whole_files, topics, storage, threads)


@contextmanager
def _stop_on_signals() -> Iterator[Event]:
    """An event that is set by a signal to end, so that frames under way are written whole."""
    stop = Event()

    def request_stop(kind: int, _: object) -> None:
        # The second time, the user will not wait. A closing terminal hangs up twice by itself.
        if stop.is_set() and kind != signal.SIGHUP:
            raise KeyboardInterrupt
        stop.set()

    kinds = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        kinds.append(signal.SIGHUP)
    before = {kind: signal.signal(kind, request_stop) for kind in kinds}
    try:
        yield stop
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
