"""How far each plane's normal and offset can be trusted."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Records
from range_seg_ros.sensing.noise import Noise

# The first five are fitted to how normals scatter over real and rendered recordings.
_SHARE = 0.5  # of the cells' variance about the plane, which counts their slopes too
_PER_OCTAVE, _MOST_POWER = 0.3, 0.5  # of the cells' number, which gives how many err together
_WHITE_POWER, _PER_GROWTH = 0.25, 1.5  # the most that a camera with short waves allows of that
_QUIETEST = 1e-3  # share of the expected variance, so that exact depth still leaves some

Covariances = Annotated[NDArray[np.float64], "planes, 4, 4"]


def plane_covariances(planes: Records, fits: Records, noise: Noise) -> Covariances:
    """Of (normal, offset), for each row of a table of planes. `fits` are their regions."""
    m = fits["sums"]["moments"]
    rows = [[m["xx"], m["xy"], m["x"]], [m["xy"], m["yy"], m["y"]], [m["x"], m["y"], m["n"]]]
    information = np.moveaxis(np.array(rows), 2, 0) + 1e-12 * m["n"][:, None, None] * np.eye(3)
    spread = np.linalg.inv(information) * _cell_variance(fits, noise)[:, None, None]
    # The fit is of p in p . point = 1, with normal = -p / |p| and offset = 1 / |p|.
    normal, offset = planes["normal"], planes["offset"][:, None, None]
    across = normal[:, :, None] * normal[:, None] - np.eye(3)
    jacobian = offset * np.concatenate([across, offset * normal[:, None]], axis=1)
    return jacobian @ spread @ jacobian.transpose(0, 2, 1)


def _cell_variance(fits: Records, noise: Noise) -> NDArray[np.float64]:
    """The variance that independent cells would need, to move the plane as far as real ones do.

    The more they scatter about it, against their pixels' scatter about them, the longer the waves
    in the error, and the less of it averages out.
    """
    sums, cells = fits["sums"], fits["sums"]["moments"]["n"]
    residual = np.maximum(fits["residual"], _QUIETEST * sums["noise"])
    octaves = np.log2(residual / np.maximum(sums["grain"], _QUIETEST * residual))
    most = min(_WHITE_POWER + _PER_GROWTH * noise.growth, _MOST_POWER)
    return _SHARE * residual / cells * cells ** np.clip(_PER_OCTAVE * octaves, 0, most)
