"""Connected cells of a large plane whose colour stands out from the plain stretches round them."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.flooding import LARGE, Search, flood
from range_seg_ros.color.tones import Tones, distance, hue_distance, tone_at
from range_seg_ros.kernels.arrays import CellFloats, CellInts, Floats, Records
from range_seg_ros.kernels.compiled import kernel, routine, signed, single
from range_seg_ros.sensing.grid import Grid
from range_seg_ros.surfaces.regions import Regions, size_of

_STANDS_OUT = 3.5  # times a plane's usual change from cell to cell
_FAINTEST = 0.16  # octaves of light, at least
_PLAIN = 0.1  # share of a plane from which a stretch of one colour is its background
_SHADE = (0.15, 0.45)  # a darker cell whose hue differs by less, plus so much an octave, is shade
_FEWEST_CELLS = 4  # of a blob
_MOST_BLOBS = 96

# What a cell is known to be.
_ELSEWHERE, _BUSY, _CALM, _BACKGROUND, _REACHED, _SHADED, _COLORED, _TAKEN = range(8)


class Blobs(NamedTuple):
    blob: CellInts  # numbered from 1
    backdrop: CellInts  # the nearest cell of the background, or 0
    limits: Floats  # for each facet, the distance from which a colour stands out


@routine
def find_blobs(grid: Grid, regions: Regions, tones: Tones) -> tuple[Blobs, int]:
    """The blobs, and how many there are."""
    size, count = grid.x.size, len(regions.table)
    blobs = Blobs(np.zeros(size, np.int32), np.zeros(size, np.int32), np.zeros(count, np.float32))
    search = Search(regions.owner, np.zeros(size, np.uint8), np.empty(size, np.int32), grid.stride)
    memory = np.empty(size, np.float32), np.zeros(count, np.float32)
    _mark_busy(grid, regions.table, tones, search, memory, blobs.limits)
    _mark_backgrounds(grid, regions.table, search)
    _mark_outstanding(grid, tones, search, blobs)
    return blobs, _number_blobs(grid, search, blobs.blob)


@kernel
def _mark_busy(
    grid: Grid,
    table: Records,
    tones: Tones,
    search: Search,
    memory: tuple[CellFloats, Floats],
    limits: Floats,
) -> None:
    (change, counts), owner = memory, search.owner
    for cell in range(grid.first, grid.end):
        own = tone_at(tones, cell)
        across = distance(own, tone_at(tones, cell - 1)), distance(own, tone_at(tones, cell + 1))
        down = (
            distance(own, tone_at(tones, cell - grid.stride)),
            distance(own, tone_at(tones, cell + grid.stride)),
        )
        across_most = across[0] if across[0] > across[1] else across[1]
        down_most = down[0] if down[0] > down[1] else down[1]
        change[cell] = across_most if across_most > down_most else down_most
    # The harmonic mean passes over the few large changes.
    for cell in range(grid.first, grid.end, 7):
        limits[owner[cell]] += 1 / (change[cell] + single(0.02))
        counts[owner[cell]] += 1
    for facet in range(len(table)):
        is_host = size_of(table[facet]) > LARGE * grid.rows * grid.columns and counts[facet] > 0
        usual = counts[facet] / limits[facet] - 0.02
        limits[facet] = max(_STANDS_OUT * usual, _FAINTEST) if is_host and facet else 0
    for cell in range(grid.first, grid.end):
        limit = limits[owner[cell]]
        search.state[cell] = (limit > 0) * (_BUSY + (change[cell] < single(0.75) * limit))


@kernel
def _mark_backgrounds(grid: Grid, table: Records, search: Search) -> None:
    for seed in range(grid.first, grid.end):
        if search.state[seed] == _CALM:
            count = flood(search, seed, signed(_BACKGROUND), False)
            for i in range(count if count < _PLAIN * size_of(table[search.owner[seed]]) else 0):
                search.state[search.queue[i]] = _BUSY


@kernel
def _mark_outstanding(grid: Grid, tones: Tones, search: Search, blobs: Blobs) -> None:
    """Carry the background's colour inwards over the other cells, and compare them with it."""
    (owner, state, queue, stride), done, count = search, 0, 0
    for cell in range(grid.first, grid.end):
        if state[cell] == _BUSY:
            for other in (cell - 1, cell + 1, cell - stride, cell + stride):
                if state[other] == _BACKGROUND and owner[other] == owner[cell]:
                    state[cell], blobs.backdrop[cell], queue[count] = _REACHED, other, cell
            count += state[cell] == _REACHED
    while done < count:
        cell, done = signed(queue[done]), done + 1
        for other in (cell - 1, cell + 1, cell - stride, cell + stride):
            if state[other] == _BUSY and owner[other] == owner[cell]:
                state[other], blobs.backdrop[other] = _REACHED, blobs.backdrop[cell]
                queue[count], count = other, count + 1
        own, backdrop = tone_at(tones, cell), tone_at(tones, signed(blobs.backdrop[cell]))
        if distance(own, backdrop) > blobs.limits[owner[cell]]:
            darker = backdrop[0] - own[0]
            is_shade = (
                0 < darker < 1 and hue_distance(own, backdrop) < _SHADE[0] + _SHADE[1] * darker
            )
            state[cell] = _SHADED if is_shade else _COLORED


@kernel
def _number_blobs(grid: Grid, search: Search, blob: CellInts) -> int:
    blobs = 0
    for seed in range(grid.first, grid.end):
        if _SHADED <= search.state[seed] <= _COLORED and blobs < _MOST_BLOBS:
            count = flood(search, seed, signed(_TAKEN), True)
            blobs += count >= _FEWEST_CELLS
            for i in range(count if count >= _FEWEST_CELLS else 0):
                blob[search.queue[i]] = blobs
    return blobs
