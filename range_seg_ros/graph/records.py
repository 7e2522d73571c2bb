"""The graph: a node for each surface or group of surfaces, and an edge for each two that meet.

Nearly everything is a sum, so that it adds up when nodes merge.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.hulls import SIDES
from range_seg_ros.kernels.arrays import Records
from range_seg_ros.kernels.records import sums_dtype
from range_seg_ros.surfaces.regions import FIT_SUMS

# Over the samples of a node. Matrices are 3x3, row by row.
SAMPLE_SUMS = sums_dtype(
    "count"
    " area"  # square metres, by each sample's own normal
    " cone"  # the same on a plane at a distance of 1
    " curved"  # samples on curved facets
    " facets"
    " scatter"  # of each facet about its own shape, in variances
    " thing"  # the chance of being part of a thing, once objects/ has judged it
    " whole"  # the log odds of being one whole thing, likewise
    " void"  # scan lines that leave the node for no depth
    " cut"  # or for the image's edge
    " color_squares",
    point=3,
    normal=3,
    point_point=9,
    normal_point=9,
    color=3,
)
# Over the samples of the patches that only colour sets apart from their facets.
PATCH_SUMS = sums_dtype(
    "count"
    " panel"  # those of panels, which dark lines set apart
    " rise"  # over the facet round them, in deviations of the noise
    " contrast"  # with the facet's colour there, in octaves
    " hue"  # the part of that which is not light
    " darker"  # the part which is, with its sign
    " usual"  # how much the facet's colour changes from cell to cell
    " pattern"  # the share of the facet that stands out
)
# Scan lines that leave a node for another.
BORDER = sums_dtype(
    "length hides hidden convex concave"
    " foot"  # those that touch what is no thing
    " contact"  # those that touch a thing
    " over_ground"  # those on which it hides what is no thing
)
NODE = np.dtype(
    [
        ("fit", FIT_SUMS),
        ("sums", SAMPLE_SUMS),
        ("patches", PATCH_SUMS),
        ("hull", np.float64, SIDES),  # how far its rays reach each way, as hulls.py keeps it
        ("prior", np.int64),  # the id that most of it had in the key frame, or 0
        ("prior_count", np.float64),  # samples that had this id
        # All that follows is derived from the sums and the edges.
        ("border", BORDER),
        ("centroid", np.float64, 3),
        ("mean_normal", np.float64, 3),  # shorter than 1 as far as the normals spread
        ("plane", np.float64, 3),  # its best plane is plane . point = 1
        ("plane_residual", np.float64),  # in inverse depth, squared and summed
        ("spread", np.float64, 9),  # the covariance of its points
        ("turning", np.float64, 9),  # the covariance of its normals with its points
        ("size", np.float64),  # metres: the root mean square distance from the centroid
        ("crookedness", np.float64),  # the normals' variance that steady turning does not explain
    ],
    align=True,
)

# Over the scan lines that cross from one node to the other. Bends are in radians, and positive
# on a ridge. Steps are squashed to lie between -1 and 1.
SEAM = sums_dtype(
    "length"
    " holes"  # lines that cross missing depth on the way
    " gap"  # how far they do, in octaves of pixels
    " marked"  # lines that cross an occlusion boundary
    " stepped"  # lines on which one side hides the other
    " creased"  # lines on which the two sides meet
    " convex concave"  # those of them that bend
    " crease_bend"  # on the creased lines, between the facets' shapes
    " touching"  # lines whose ends lie within a finger's width
    " distance"  # between those ends, in octaves of millimetres
    " step_size"  # in units of the noise, between the two sides' own slopes
    " shape_step_size"  # the same between the facets' shapes
    " near_bend far_bend"  # measured within 4 pixels, and from 4 to 10
    " shape_bend shape_bend_size"
    " contrast"  # of the colours on either side
    " color_edge"  # the largest change of colour on the way
    # The others are not over scan lines, but over the pairs of facets that bridges.py finds.
    " bridged"  # their weight
    " in_line"  # by that weight: how well they lie in line
    " screened"  # the share of what lies between them that is nearer
    " span",  # the share of the way between their middles that shows neither
    point=3,
)
# The same for what changes its sign when first and second swap. Positive: the first is nearer.
DIRECTED = sums_dtype("occlusion step shape_step jump")
EDGE = np.dtype(
    [
        ("first", np.int32),
        ("second", np.int32),
        ("seam", SEAM),
        ("directed", DIRECTED),
        ("odds", np.float64),  # that the two belong together, as a logarithm
        ("judged", np.float64, 3),  # the seam's length and the nodes' counts at that time
    ],
    align=True,
)


class Graph(NamedTuple):
    """Node 0 stands for "none", and has no edges. An edge's first node is the lower."""

    nodes: Records  # of NODE
    edges: Records  # of EDGE
