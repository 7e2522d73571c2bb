"""What the command line can write. Nothing heavy is imported here, so that --help is quick."""

from typing import NamedTuple


class OutputKind(NamedTuple):
    files: tuple[str, ...]  # written per frame, as NAME.<file>
    topics: tuple[str, ...] = ()  # of a written bag


OUTPUT_KINDS = {
    "labels": OutputKind(("labels.png",), ("labels",)),
    "boundaries": OutputKind(("boundaries.png",), ("boundaries",)),
    "preview": OutputKind(("preview.png",), ("preview",)),
    "surfaces": OutputKind(("surfaces.json",), ("surfaces",)),
    "outlines": OutputKind(("outlines.json",), ("markers",)),
    "objects": OutputKind(
        ("objects.png", "objects.json"), ("objects", "object_list", "detections")
    ),
    "changes": OutputKind(("changes.png",), ("changes",)),
    "edges": OutputKind(("edges.png",), ("edges",)),
    "fitted_depth": OutputKind(("fitted_depth.tiff",), ("fitted_depth",)),
    "normals": OutputKind(("normals.npy",)),
    "points": OutputKind(("points.pcd",), ("points",)),
}
USUAL_OUTPUTS = ("labels", "boundaries", "preview", "surfaces")
BAG_SUFFIX, VIDEO_SUFFIX = "results", "preview.mp4"  # written per recording, as NAME.<suffix>
