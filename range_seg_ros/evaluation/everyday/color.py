"""A colour camera: lamps with shadows and highlights, then exposure, blur, noise and JPEG."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.chance import spread
from range_seg_ros.evaluation.everyday.poses import looking_at
from range_seg_ros.evaluation.everyday.raster import openness
from range_seg_ros.evaluation.everyday.scene import Lamp, Scene
from range_seg_ros.evaluation.everyday.sight import Optics, Sight

_SHADOW_MAP = 512  # pixels a side
_SHADOWED = 2.5  # radii of the scene's focus within which lamps cast shadows


class ColorCamera(NamedTuple):
    exposure: float  # the linear value of the picture's bright parts
    gamma: float
    saturation: float
    vignette: float  # the share of light lost in the corners
    blur: float  # pixels
    fringe: float  # pixels by which red and blue are displaced, as cheap demosaicing does
    sharpening: float
    noise: float  # grey levels
    quality: int  # of the JPEG

    @staticmethod
    def random(rng: Generator) -> "ColorCamera":
        return ColorCamera(
            exposure=spread(rng, 0.4, 1.1) if rng.random() < 0.95 else spread(rng, 0.05, 0.4),
            gamma=rng.uniform(0.4, 0.58),
            saturation=rng.uniform(0.8, 1.35),
            vignette=rng.uniform(0, 0.45),
            blur=spread(rng, 0.55, 1.1) if rng.random() < 0.85 else spread(rng, 1.1, 2.2),
            fringe=max(rng.uniform(-1, 0.8), 0),
            sharpening=max(rng.uniform(-0.6, 1.0), 0),
            noise=spread(rng, 0.8, 6),
            quality=int(rng.integers(55, 96)),
        )

    def picture(self, scene: Scene, sight: Sight, rng: Generator) -> NDArray:
        """RGB, in 8 bits."""
        light = _radiance(scene, sight)
        off_axis = sight.rays[..., 0] ** 2 + sight.rays[..., 1] ** 2
        light *= (1 - self.vignette * off_axis / off_axis.max())[..., None]
        light *= self.exposure / max(float(np.percentile(light[::8, ::8].max(2), 90)), 1e-6)
        cv2.GaussianBlur(np.minimum(light, 2), (0, 0), self.blur, dst=light)
        light[:, 1:, 0] += self.fringe * (light[:, :-1, 0] - light[:, 1:, 0])
        light[:-1, :, 2] += self.fringe * (light[1:, :, 2] - light[:-1, :, 2])
        image = cv2.pow(light.clip(1e-5, 1), self.gamma)
        mixing = self.saturation * np.eye(3) + (1 - self.saturation) / 3
        image = cv2.transform(image, 255 * mixing)
        grain = rng.standard_normal((len(image) // 2, image.shape[1] // 2, 3), np.float32)
        image = cv2.add(image, cv2.resize(grain * self.noise, image.shape[1::-1]))
        soft = cv2.GaussianBlur(image, (0, 0), 1.5)
        image = cv2.addWeighted(image, 1 + self.sharpening, soft, -self.sharpening, 0)
        bgr = cv2.cvtColor(image.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2BGR)
        stored = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
        return cv2.cvtColor(np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)


def _radiance(scene: Scene, sight: Sight) -> NDArray:
    reach = min(0.15 * scene.focus.radius, 0.15)
    open_sky = cv2.blur(openness(sight.points, sight.normals, sight.optics.focal, reach), (2, 2))
    upward = sight.normals @ sight.pose[2, :3].astype(np.float32)
    diffuse, highlights, colors = [open_sky * (0.7 + 0.3 * upward)], [], [scene.ambient]
    for lamp in scene.lamps:
        light = sight.lit_by(_view_from(lamp, scene), lamp.softness)
        diffuse.append(cv2.blur(light.diffuse, (2, 2)) * (0.5 + 0.5 * open_sky))
        highlights.append(light.highlight)
        colors.append(lamp.color * np.sum((lamp.position - scene.focus.center) ** 2))
    # Glossy surfaces also mirror the room, most of all where they are seen edge on.
    sheen = sight.finish[..., 0] * (0.04 + 0.6 * (1 - sight.incidence) ** 4) * diffuse[0]
    mixing = np.array(colors, np.float32)
    direct = sight.albedo * (np.dstack(diffuse) @ mixing)
    # What hides the sky sends some of its own colour instead.
    span = 1 + int(reach * sight.optics.focal * np.median(sight.inverse[::8, ::8]))
    bounced = cv2.blur(direct, (span, span)) * (1 - open_sky)[..., None]
    return (
        direct
        + bounced * (sight.albedo + 0.2 * sight.finish[..., :1])
        + np.dstack([sheen, *highlights]) @ mixing
    )


def _view_from(lamp: Lamp, scene: Scene) -> Sight:
    x, y, z = offset = lamp.position - scene.focus.center
    distance = float(np.linalg.norm(offset))
    pose = looking_at(scene.focus.center, distance, np.arctan2(x, -y), np.arcsin(z / distance))
    focal = _SHADOW_MAP / 2 * max(distance / (_SHADOWED * scene.focus.radius), 0.6)
    return Sight(scene.soup, pose, Optics(focal, _SHADOW_MAP, _SHADOW_MAP), scene.soup.room)
