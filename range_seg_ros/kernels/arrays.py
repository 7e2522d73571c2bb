"""The kinds of array that pass between steps, each with its dtype and shape."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Images are contiguous.
FloatImage: TypeAlias = Annotated[NDArray[np.float32], "height, width"]
LabelImage: TypeAlias = Annotated[NDArray[np.uint16], "height, width"]
ByteImage: TypeAlias = Annotated[NDArray[np.uint8], "height, width"]
ColorImage: TypeAlias = Annotated[NDArray[np.uint8], "height, width, 3"]

# One entry for each cell, laid out as sensing.grid.Grid says.
CellFloats: TypeAlias = Annotated[NDArray[np.float32], "cells"]
CellInts: TypeAlias = Annotated[NDArray[np.int32], "cells"]
CellBytes: TypeAlias = Annotated[NDArray[np.uint8], "cells"]

# Lists, whose length the place of use names.
Floats: TypeAlias = Annotated[NDArray[np.float32], "n"]
Doubles: TypeAlias = Annotated[NDArray[np.float64], "n"]
Ints: TypeAlias = Annotated[NDArray[np.int32], "n"]
Places: TypeAlias = Annotated[NDArray[np.intp], "n"]  # in another list
Ids: TypeAlias = Annotated[NDArray[np.uint16], "n"]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], "n"]

Points: TypeAlias = Annotated[NDArray[np.float64], "n, 3"]
Transform: TypeAlias = Annotated[NDArray[np.float64], "4, 4"]

# A list of records, and one of them. The place of use names their dtype.
Records: TypeAlias = Annotated[NDArray[Any], "n"]
Record: TypeAlias = Any
