"""A small neural network with two hidden layers, as scikit-learn trains it."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import helper, kernel, single
from range_seg_ros.kernels.lanes import LANES, load_lanes, store_lanes, where
from range_seg_ros.kernels.numbers import clamp

UNITS = 4 * LANES  # that are worked out together; a hidden layer has a multiple

Features = Annotated[NDArray[np.float32], "cases, features"]
LogOdds = Annotated[NDArray[np.float32], "cases, outputs"]


_Layer = Annotated[NDArray[np.float32], "width / UNITS, (1 + inputs) * UNITS"]  # biases first


class Network(NamedTuple):
    low: Floats  # of each feature in training. Beyond that range the network knows nothing
    high: Floats
    first: _Layer
    second: _Layer
    last: Annotated[NDArray[np.float32], "outputs, 1 + width"]  # each a bias, then the weights


@cache
def load_network(path: Path) -> Network:
    stored = json.loads(path.read_text("utf-8"))
    low, high, first, second, last = (
        np.array(stored[name], np.float32) for name in Network._fields
    )
    return Network(low, high, _in_blocks(first), _in_blocks(second), last)


def _in_blocks(rows: NDArray[np.float32]) -> _Layer:
    return np.array([block.ravel() for block in np.hsplit(rows, rows.shape[1] // UNITS)])


def log_odds(network: Network, features: Features) -> LogOdds:
    odds = np.empty((len(features), len(network.last)), np.float32)
    layers = np.empty((3, max(network.last.shape[1], network.low.size)), np.float32)
    _evaluate(network, features, layers, odds)
    return odds


@kernel
def _evaluate(network: Network, features: Features, layers: Features, odds: LogOdds) -> None:
    count, width = network.low.size, network.last.shape[1] - 1
    for case in range(len(features)):
        for i in range(count):
            layers[0, i] = clamp(features[case, i], network.low[i], network.high[i])
        for block in range(len(network.first)):
            _apply(network.first[block], layers[0], count, layers[1, block * UNITS :])
        for block in range(len(network.second)):
            _apply(network.second[block], layers[1], width, layers[2, block * UNITS :])
        for output in range(odds.shape[1]):
            total = network.last[output, 0]
            for i in range(width):
                total += network.last[output, 1 + i] * layers[2, i]
            odds[case, output] = total


@helper
def _apply(weights: Floats, inputs: Floats, count: int, outputs: Floats) -> None:
    a, b = load_lanes(weights, 0), load_lanes(weights, LANES)
    c, d = load_lanes(weights, 2 * LANES), load_lanes(weights, 3 * LANES)
    for i in range(count):
        value, at = single(inputs[i]), (i + 1) * UNITS
        a, b = a + value * load_lanes(weights, at), b + value * load_lanes(weights, at + LANES)
        c = c + value * load_lanes(weights, at + 2 * LANES)
        d = d + value * load_lanes(weights, at + 3 * LANES)
    store_lanes(outputs, 0, where(a < 0, 0, a))
    store_lanes(outputs, LANES, where(b < 0, 0, b))
    store_lanes(outputs, 2 * LANES, where(c < 0, 0, c))
    store_lanes(outputs, 3 * LANES, where(d < 0, 0, d))
