"""Steady ids: each surface takes the id of the surface that it was in earlier frames."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.painting import repaint
from range_seg_ros.scene.matching import match_by_overlap, match_by_place
from range_seg_ros.scene.motion import follow_camera
from range_seg_ros.scene.vectors import dot, minus, vector

# A family is a guess at the object, cheap enough to make in every frame. It lets objects have
# steady ids although they are only worked out in frames where someone reads them.
TRACK = np.dtype(
    [
        ("centroid", "f8", 3),
        ("normal", "f8", 3),
        ("size", "f8"),  # metres: the root of the largest recent area
        ("born", "i8"),  # counts surfaces since the stream began
        ("family_born", "i8"),
        ("label", "u2"),
        ("family", "u2"),  # the label of the family's first surface
        ("unseen", "u2"),  # frames
        ("flat", "?"),
    ],
    align=True,
)

LAST_ID = 65535
MEMORY = 60  # frames for which a lost surface may come back: two seconds at 30 Hz
_MOST_LOST = 192
_SHRINKING = 0.98  # per frame, so that a surface that is being covered is remembered at full size
_SAMPLES = 4800  # about one pixel in 8x8 at 640x480
_WIDEST_STRIDE = 8  # pixels; in larger frames small surfaces would fall between the samples
_FAMILY_STEP = 0.025  # share of the depth between neighbouring samples of one object
_FAMILY_BEND = 0.25  # sine of the least angle by which two faces of one object fall away


class Tracker:
    """The surfaces of a stream so far: those of the last frame first, then the lost ones."""

    def __init__(self) -> None:
        self._tracks = np.zeros(0, TRACK)
        self._rows = np.zeros((0, 0), np.uint16)
        self._inverse = np.zeros((0, 0), np.float32)
        self._counters = np.zeros(2, np.int64)  # surfaces born, and the last id given

    def label(
        self,
        regions: NDArray[np.uint16],
        rows: NDArray[np.uint16],
        table: NDArray,
        inverse: NDArray,
    ) -> tuple[NDArray[np.uint16], NDArray]:
        """Write steady ids into `table` and over `regions`. Gives that image and each row's TRACK.

        `rows[region]` is the region's row in `table`, counted from 1, or 0 if it has none.
        """
        stride = min(int((regions.size / _SAMPLES) ** 0.5) or 1, _WIDEST_STRIDE)
        grid = (slice(None, None, stride),) * 2
        tracks = self._follow(rows.take(regions[grid]), inverse[grid].copy(), table)
        ids = np.zeros(len(table) + 1, np.uint16)
        ids[1:] = table["label"] = tracks["label"]
        repaint(regions, ids.take(rows), regions)
        return regions, tracks

    def _follow(self, rows: NDArray[np.uint16], inverse: NDArray, table: NDArray) -> NDArray:
        old, tracks = self._tracks, np.zeros(len(table) + _MOST_LOST, TRACK)
        if rows.shape != self._rows.shape:
            old, self._rows, self._inverse = old[:0], np.zeros_like(rows), inverse
        new = tracks[: len(table)]
        _describe(table, new)
        partners = match_by_overlap(
            old, self._rows.ravel(), self._inverse.ravel(), new, rows.ravel(), inverse.ravel()
        )
        follow_camera(old, new, partners)
        match_by_place(old, new, partners)
        count = _hand_down(old, tracks, partners, self._counters)
        _join_families(new, rows, inverse)
        self._tracks, self._rows, self._inverse = tracks[:count], rows, inverse
        return new


def _describe(table: NDArray, tracks: NDArray) -> None:
    tracks["centroid"], tracks["normal"] = table["centroid"], table["normal"]
    tracks["size"], tracks["flat"] = np.sqrt(table["area"]), table["kind"] == 0


@kernel
def _hand_down(old: NDArray, tracks: NDArray, partners: NDArray, counters: NDArray) -> int:
    """Give the new tracks their ids, put the lost ones after them, and count both."""
    taken, in_use = np.zeros(len(old), np.uint8), np.zeros(LAST_ID + 1, np.uint8)
    count = len(partners)
    for row in range(count):
        if partners[row] >= 0:
            track, before = tracks[row], old[partners[row]]
            track.label, track.born = before.label, before.born
            track.family, track.family_born = before.family, before.family_born
            track.size = max(track.size, _SHRINKING * before.size)
            taken[partners[row]] = in_use[track.label] = 1
    if 2 * len(old) + count <= LAST_ID:  # else there are too few ids to hold any back
        for was in range(len(old)):
            in_use[old[was].label] = in_use[old[was].family] = 1
            if not taken[was] and old[was].unseen < MEMORY and count < len(tracks):
                tracks[count] = old[was]
                tracks[count].unseen += 1
                count += 1
    for row in range(len(partners)):
        if partners[row] < 0:
            # Going round all ids before any comes back keeps old ones from turning up elsewhere.
            label = counters[1] % LAST_ID + 1
            while in_use[label]:
                label = label % LAST_ID + 1
            in_use[label], counters[1] = 1, label
            counters[0] += 1
            track = tracks[row]
            track.label = track.family = label
            track.born = track.family_born = counters[0]
    return count


@kernel
def _join_families(tracks: NDArray, rows: NDArray, inverse: NDArray) -> None:
    """Where two surfaces meet in a convex crease, the younger family joins the older."""
    for y in range(1, rows.shape[0]):
        for x in range(1, rows.shape[1]):
            here = rows[y, x]
            for v, u in ((y - 1, x), (y, x - 1)):
                there = rows[v, u]
                if here == there or not here or not there:
                    continue
                if abs(inverse[y, x] - inverse[v, u]) < _FAMILY_STEP * inverse[y, x]:
                    elder, younger = tracks[here - 1], tracks[there - 1]
                    if elder.family_born > younger.family_born:
                        elder, younger = younger, elder
                    if _falls_away(elder, younger) and _falls_away(younger, elder):
                        younger.family, younger.family_born = elder.family, elder.family_born


@helper
def _falls_away(face: np.recarray, other: np.recarray) -> bool:
    apart = minus(vector(other.centroid), vector(face.centroid))
    return dot(apart, vector(face.normal)) < -_FAMILY_BEND * dot(apart, apart) ** 0.5
