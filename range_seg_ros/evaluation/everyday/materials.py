"""How surfaces look to a colour camera and to an infrared one."""

from typing import NamedTuple

from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import textures
from range_seg_ros.evaluation.everyday.chance import spread, weighted
from range_seg_ros.evaluation.everyday.textures import Color, any_color

_LARGE = 384  # pixels a side, for what fills the view


class Material(NamedTuple):
    picture: NDArray  # square, RGB
    tile: float = 0.0  # metres that the picture covers; 0 stretches it over each face
    gloss: float = 0.05  # the strength of highlights
    polish: float = 20.0  # their narrowness, as Blinn's exponent
    infrared: float = 1.0  # how much of a projector's light scatters back, beside its colour
    soaking: float = 0.0  # the share of that light that spreads under the surface first


def finished(rng: Generator, picture: NDArray, tile: float = 0.0) -> Material:
    """Matt or glossy. Some dark dyes swallow infrared too."""
    infrared = spread(rng, 0.04, 1) if picture[::8, ::8].mean() < 60 else rng.uniform(0.7, 1)
    gloss, polish = spread(rng, 0.03, 1.5), spread(rng, 10, 300)
    return Material(picture, tile, gloss, polish, infrared, 0.65 * rng.random() ** 2)


def plastic(rng: Generator, color: Color | None = None) -> Material:
    return finished(rng, textures.plain(color or any_color(rng)))


def metal(rng: Generator) -> Material:
    picture = textures.mottled(rng, (rng.uniform(90, 190),) * 3, 32)
    return Material(picture, 0, rng.uniform(0.8, 2.5), spread(rng, 10, 80), spread(rng, 0.05, 0.6))


def packaging(rng: Generator) -> Material:
    return finished(rng, textures.printed(rng))


def labelled(rng: Generator) -> Material:
    """One colour, with a printed label round its middle."""
    picture, label = textures.plain(any_color(rng), 160), textures.printed(rng)
    rows = slice(rng.integers(8, 50), rng.integers(85, 140))
    picture[rows] = label[rows]
    return finished(rng, picture)


def natural(rng: Generator) -> Material:
    return finished(rng, textures.mottled(rng, any_color(rng, 0.25)))


def cardboard(rng: Generator, color: Color | None = None) -> Material:
    return Material(textures.cardboard(rng, color or textures.brown(rng)), gloss=0.04)


def translucent(rng: Generator) -> Material:
    """Tinted plastic or glass, from which hardly any of a projector's light returns."""
    picture = textures.mottled(rng, any_color(rng, 0.6), 32)
    return Material(picture, 0, 1.5, 150, spread(rng, 0.02, 0.2), 0.7)


def any_material(rng: Generator) -> Material:
    kinds = {plastic: 10, natural: 3, labelled: 2.5, packaging: 1.5, metal: 1.2, translucent: 0.3}
    return weighted(rng, kinds)(rng)  # type: ignore[operator]


def covering(rng: Generator, patterned: float = 1.0) -> Material:
    """Of a table, a floor or a wall. `patterned` scales the chance of anything but paint."""
    kind = weighted(
        rng,
        {"paint": 3, "wood": 4 * patterned, "stone": 2.5 * patterned, "tiles": 1.2 * patterned},
    )
    if kind == "wood":
        picture = textures.wood(rng, _LARGE)
    elif kind == "tiles":
        picture = textures.tiles(rng, _LARGE)
    elif kind == "stone":
        picture = textures.mottled(rng, any_color(rng, 0.65), _LARGE)
    else:
        picture = textures.plain(any_color(rng, 0.75), _LARGE)
    if rng.random() < 0.16:
        picture = textures.printed(rng, picture, int(spread(rng, 2, 40)))
    material = finished(rng, picture, spread(rng, 0.5, 1.6))
    return material._replace(
        gloss=0.6 * material.gloss,
        infrared=max(material.infrared, 0.3),
        soaking=0.4 * material.soaking,
    )
