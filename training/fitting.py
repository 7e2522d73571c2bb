"""Fitting one network with scikit-learn, and writing it as the pipeline reads it."""

import json
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from range_seg_ros.kernels.network import WIDTH, Network, load_network

_RATES = (3e-3, 1e-4)  # of learning, in the first and the last epoch
_JITTER = 0.15  # deviations added to each feature, so that no network leans on an exact value
_TAILS = 0.02  # per cent of each feature's values that lie outside its range


class Cases:
    """Features with their right answers and weights, gathered frame by frame."""

    def __init__(self) -> None:
        self._parts: list[tuple[NDArray, NDArray, NDArray]] = []

    def add(self, features: NDArray, answers: NDArray, weights: NDArray) -> None:
        kept = weights > 0
        self._parts.append((features[kept], answers[kept], weights[kept]))

    def fit(self, path: Path, epochs: int) -> Network:
        features, answers, weights = map(np.concatenate, zip(*self._parts, strict=True))
        features = np.nan_to_num(features, posinf=0, neginf=0)
        low, high = np.percentile(
            features[:: len(features) // 100_000 + 1], [_TAILS, 100 - _TAILS], 0
        )
        features = features.clip(low, high, dtype=np.float32)
        mean, scale = features.mean(0, float), features.std(0, float) + 1e-3
        features = ((features - mean) / scale).astype(np.float32)
        weights = (weights / weights.mean()).astype(np.float32)

        random = np.random.default_rng(0)
        model = MLPClassifier(
            (WIDTH, WIDTH), alpha=0.02, batch_size=512, max_iter=1, warm_start=True
        )
        for epoch, rate in enumerate(np.geomspace(*_RATES, epochs)):
            jitter = _JITTER * random.standard_normal(features.shape, np.float32) * (high > low)
            model.set_params(learning_rate_init=rate, random_state=epoch)
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore", ConvergenceWarning
                )  # of fitting one epoch at a time
                model.fit(features + jitter, answers, weights)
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
