"""The Gaussian mixture over a frame's normals: sampling, seeding, merging and model choice.

Normals are mapped to the plane by Lambert's equal-area projection about the optical axis. Unit
vectors themselves would give every component a singular covariance.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import sampling_step
from range_seg_ros.clustering.em import (
    COV_XY,
    LEAST_VARIANCE,
    MEAN_X,
    MEAN_Y,
    VAR_X,
    VAR_Y,
    WEIGHT,
    maximise,
    run_em,
)
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.config import Config
from range_seg_ros.surfaces.sheet import LEVEL, NX, NY, NZ, Sheet, Span

_CANDIDATES_PER_SAMPLE = 8  # cells looked at for each one kept, so that small faces are met
_DIRECTION_BINS = 32  # a side; about 7 degrees each
_EM_STEPS, _EM_GAIN = 4, 0.03  # per run, and nats a sample; later runs go on from earlier ones
_K_MEANS_STEPS = 2
_FEWEST_SAMPLES = 1.5  # a component with fewer explains no face
_POORLY_EXPLAINED = -3.0  # log density; a tenth of that of normals spread evenly
_INSERTIONS = 4  # at most, per frame
_SEED_VARIANCE = 0.005  # (4 degrees)^2, for a component inserted at a single normal
_PARAMETERS_PER_COMPONENT = 6

NO_MIXTURE = np.empty((0, 6))


def fit_mixture(sheet: Sheet, previous: NDArray, config: Config) -> NDArray:
    """The components, one a row, that BIC prefers. EM starts from `previous` if it has any."""
    refined = config.surface_method == "refined"
    samples = np.empty((2, config.surface_samples), np.float32)
    count = _sample_normals(sheet.cells, sheet.span, refined, samples)
    if count == 0:
        return NO_MIXTURE
    components = np.empty((2, config.surface_components + _INSERTIONS, 6))
    chosen = _search(
        samples[0, :count],
        samples[1, :count],
        previous,
        components,
        config.surface_components,
        np.cos(np.radians(config.surface_angle)),
        refined,
    )
    return components[1, :chosen]


@helper
def direction(x: float, y: float) -> tuple[float, float, float]:
    """The unit normal at a point of the projection."""
    half = min(0.25 * (x * x + y * y), 1.0)
    scale = np.sqrt(1 - half)
    return x * scale, y * scale, 2 * half - 1


@kernel
def _sample_normals(cells: NDArray, span: Span, evenly: bool, samples: NDArray) -> int:
    """Spread samples evenly over directions, or the table would take most components."""
    first, end, wanted = span[0], span[1], samples.shape[1]
    step = sampling_step(first, end, span[2], wanted * _CANDIDATES_PER_SAMPLE)
    points = np.empty(((end - first) // step + 1, 2), np.float32)
    bins = np.empty(points.shape[0], np.int32)
    crowd = np.zeros(_DIRECTION_BINS**2, np.float32)
    found = 0
    for cell in range(first, end, step):
        if cells[LEVEL, cell] > 0:
            scale = np.sqrt(2 / max(1 - cells[NZ, cell], 1e-3))
            x, y = cells[NX, cell] * scale, cells[NY, cell] * scale
            column = min(max(int((x + 2) * _DIRECTION_BINS / 4), 0), _DIRECTION_BINS - 1)
            row = min(max(int((y + 2) * _DIRECTION_BINS / 4), 0), _DIRECTION_BINS - 1)
            points[found, 0], points[found, 1], bins[found] = x, y, row * _DIRECTION_BINS + column
            crowd[bins[found]] += 1
            found += 1
    total = 0.0
    for i in range(crowd.size):
        if crowd[i] > 0:
            chance = 1 / np.sqrt(crowd[i] * np.sqrt(crowd[i])) if evenly else 1.0
            total, crowd[i] = total + chance * crowd[i], chance
    count, credit = 0, 0.5
    for i in range(found):
        credit += min(crowd[bins[i]] * wanted / total, 1.0)
        if credit >= 1 and count < wanted:
            samples[0, count], samples[1, count] = points[i, 0], points[i, 1]
            count, credit = count + 1, credit - 1
    return count


@kernel
def _search(
    x: NDArray,
    y: NDArray,
    previous: NDArray,
    components: NDArray,
    most: int,
    merge_cosine: float,
    insert: bool,
) -> int:
    """Run EM and merge until the count stays. Leaves the run of highest BIC in components[1]."""
    current, best = components[0], components[1]
    shares = np.empty((current.shape[0] + 2, x.size), np.float32)
    count = min(previous.shape[0], most)
    _copy(previous, current, count)
    count = _seed(x, y, current, count, most, 0.5 * (1 - merge_cosine), shares)
    best_score, chosen = -np.inf, 0
    while True:
        likelihood = run_em(x, y, current, count, shares, _EM_STEPS, _EM_GAIN)
        score = 2 * likelihood - (_PARAMETERS_PER_COMPONENT * count - 1) * np.log(x.size)
        if score > best_score:
            best_score, chosen = score, count
            _copy(current, best, count)
        merged = _merge(current, count, merge_cosine, _FEWEST_SAMPLES / x.size)
        if merged == count and insert:
            merged, insert = _insert(x, y, current, count, shares[shares.shape[0] - 1]), False
        if merged == count:
            return chosen
        count = merged


@helper
def _copy(source: NDArray, target: NDArray, count: int) -> None:
    for k in range(count):
        for field in range(6):
            target[k, field] = source[k, field]


@helper
def _seed(
    x: NDArray, y: NDArray, components: NDArray, kept: int, most: int, near: float, shares: NDArray
) -> int:
    """Add a seed at the farthest sample until none is far, then settle by k-means."""
    distance = shares[shares.shape[0] - 1]
    owner = shares[shares.shape[0] - 2]
    count = most
    for step in range(1 if kept else _K_MEANS_STEPS):
        for i in range(x.size):
            distance[i] = 1e9
        for k in range(count):
            if step == 0 and k >= kept:
                farthest = 0
                for i in range(x.size):
                    farthest = i if distance[i] > distance[farthest] else farthest
                if distance[farthest] < 4 * near:
                    count = k
                    break
                components[k, MEAN_X], components[k, MEAN_Y] = x[farthest], y[farthest]
            mean_x, mean_y = np.float32(components[k, MEAN_X]), np.float32(components[k, MEAN_Y])
            for i in range(x.size):
                squared = (x[i] - mean_x) ** 2 + (y[i] - mean_y) ** 2
                owner[i] = np.float32(k) if squared < distance[i] else owner[i]
                distance[i] = min(distance[i], squared)
        for k in range(count):
            for i in range(x.size):
                shares[k, i] = owner[i] == np.float32(k)
        maximise(x, y, components, count, shares)
    return count


@helper
def _insert(x: NDArray, y: NDArray, components: NDArray, count: int, density: NDArray) -> int:
    """Escape a local optimum: give the worst explained normals components of their own."""
    for _ in range(_INSERTIONS):
        worst = 0
        for i in range(x.size):
            worst = i if density[i] < density[worst] else worst
        if density[worst] > _POORLY_EXPLAINED:
            break
        row = components[count]
        row[WEIGHT], row[MEAN_X], row[MEAN_Y] = 4 / x.size, x[worst], y[worst]
        row[VAR_X], row[COV_XY], row[VAR_Y] = _SEED_VARIANCE, 0.0, _SEED_VARIANCE
        count += 1
        for i in range(x.size):
            if (x[i] - row[MEAN_X]) ** 2 + (y[i] - row[MEAN_Y]) ** 2 < 9 * _SEED_VARIANCE:
                density[i] = 0
    return count


@helper
def _merge(components: NDArray, count: int, cosine: float, least_weight: float) -> int:
    """Pool components whose means lie within the angle, and drop starved ones."""
    kept = 0
    for k in range(count):
        row = components[k]
        if row[WEIGHT] < least_weight and (kept > 0 or k < count - 1):
            continue
        x, y, z = direction(row[MEAN_X], row[MEAN_Y])
        twin = kept
        for other in range(kept):
            ox, oy, oz = direction(components[other, MEAN_X], components[other, MEAN_Y])
            if x * ox + y * oy + z * oz > cosine:
                twin = other
        into = components[twin]
        if twin == kept:
            for field in range(6):
                into[field] = row[field]
            kept += 1
            continue
        into[WEIGHT] += row[WEIGHT]
        new = row[WEIGHT] / into[WEIGHT]
        dx, dy, old = row[MEAN_X] - into[MEAN_X], row[MEAN_Y] - into[MEAN_Y], 1 - new
        into[MEAN_X], into[MEAN_Y] = into[MEAN_X] + new * dx, into[MEAN_Y] + new * dy
        into[VAR_X] = max(old * into[VAR_X] + new * (row[VAR_X] + old * dx * dx), LEAST_VARIANCE)
        into[COV_XY] = old * into[COV_XY] + new * (row[COV_XY] + old * dx * dy)
        into[VAR_Y] = max(old * into[VAR_Y] + new * (row[VAR_Y] + old * dy * dy), LEAST_VARIANCE)
    return kept
