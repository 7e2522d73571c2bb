"""Gaps across missing depth: many cameras leave a shadow between an object and its background."""

from range_seg_ros.boundaries.gaps import Profile, farther, nearer
from range_seg_ros.kernels.compiled import Scalar, helper, single

_SLOPE_RUN = 2  # pixels over which a slope is measured to carry it across a hole
_DOUBT_AT_HOLE = 0.7
_DOUBT_PER_FOCAL = 110.0  # length of the hole's width
# A shadow is focal length * baseline * step wide. A hole far wider hides something else.
_WIDEST_BASELINE = 0.4  # metres: three times a wide camera's, since grazing faces go missing too
_SHADOW_MARGIN = 4  # pixels
_WIDEST_SHADOW = 0.3  # focal lengths


@helper
def widest_shadow(step: Scalar, focal: Scalar) -> Scalar:
    """The most pixels that may be missing beside a step of this size, given in 1/m."""
    share = min(step * single(_WIDEST_BASELINE), single(_WIDEST_SHADOW))
    return single(_SHADOW_MARGIN) + focal * share


@helper
def hole_doubt(span: Scalar, focal: Scalar) -> Scalar:
    """The factor on the gap that is needed, since a steep face could hide in the hole."""
    return single(_DOUBT_AT_HOLE) + single(_DOUBT_PER_FOCAL) * span / focal


@helper
def gap_across_hole(profile: Profile, span: Scalar, focal: Scalar) -> Scalar:
    """The two sides of the profile lie `span` pixels apart."""
    own, other, beyond = nearer(profile, 0), farther(profile, 0), farther(profile, _SLOPE_RUN)
    near = max(nearer(profile, _SLOPE_RUN) - own, single(0))
    far = max(other - beyond, single(0)) if beyond > 0 else single(0)
    gap = own - other - span * (near + far) * single(1 / _SLOPE_RUN)
    return gap / hole_doubt(span, focal) if span <= widest_shadow(own - other, focal) else single(0)
