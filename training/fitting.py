"""Fitting one network with scikit-learn, and writing it as the pipeline reads it."""

import json
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from range_seg_ros.kernels.network import Network, load_network

_RATES = (2.5e-3, 3e-5)  # of learning, at the start and at the end
_JITTER = 0.15  # deviations added to each feature, so that no network leans on an exact value
_DECAY = 0.02  # of the weights
_LOT = 400_000  # cases that are fitted at a time, which bounds the memory
_TAILS = 0.02  # per cent of each feature's values that lie outside its range


class Cases:
    """Features with their right answers and weights, gathered frame by frame."""

    def __init__(self) -> None:
        self._parts: list[tuple[NDArray, NDArray, NDArray]] = []

    def add(self, features: NDArray, answers: NDArray, weights: NDArray) -> None:
        kept = weights > 0
        halved = np.nan_to_num(features[kept]).clip(-1e3, 1e3).astype(np.float16)  # for memory
        self._parts.append((halved, answers[kept], weights[kept]))

    def fit(self, path: Path, width: int, epochs: int) -> Network:
        features, answers, weights = map(np.concatenate, zip(*self._parts, strict=True))
        sample = features[:: len(features) // 100_000 + 1].astype(np.float32)
        low, high = np.percentile(sample, [_TAILS, 100 - _TAILS], 0).astype(np.float32)
        # In float32 a constant's mean is not exact, and the network would learn from the error.
        sample = sample.clip(low, high).astype(float)
        mean, scale = sample.mean(0).astype(np.float32), sample.std(0).astype(np.float32) + 1e-3
        weights = (weights / weights.mean()).astype(np.float32)

        random = np.random.default_rng(0)
        model = MLPClassifier(
            (width, width),
            alpha=_DECAY,
            batch_size=512,
            max_iter=1,
            warm_start=True,
            shuffle=False,
            random_state=0,
        )
        jitter = _JITTER * random.standard_normal((_LOT, len(low)), np.float32) * (high > low)
        lots = -(-len(features) // _LOT)
        rates = iter(np.geomspace(*_RATES, epochs * lots))
        for _ in range(epochs):
            for lot in np.array_split(random.permutation(len(features)), lots):
                scaled = (features[lot].astype(np.float32).clip(low, high) - mean) / scale
                model.set_params(learning_rate_init=next(rates))
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", ConvergenceWarning)  # of one pass at a time
                    model.fit(scaled + jitter[: len(lot)], answers[lot], weights[lot])
        print(f"{path.name}: {len(features)} cases, loss {model.loss_:.4f}", flush=True)

        first, second, last = model.coefs_
        first = first / scale[:, None] * (high > low)[:, None]
        biases = model.intercepts_[0] - mean @ first, *model.intercepts_[1:]
        layers = [np.vstack(layer) for layer in zip(biases, (first, second, last), strict=True)]
        _write(path, Network(low, high, layers[0], layers[1], layers[2].T))
        load_network.cache_clear()
        return load_network(path)


def _write(path: Path, network: Network) -> None:
    rounded = np.vectorize(lambda value: round(float(f"{value:.4g}"), 5))
    lines = (
        f'"{name}":{json.dumps(rounded(array).tolist(), separators=(",", ":"))}'
        for name, array in network._asdict().items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
