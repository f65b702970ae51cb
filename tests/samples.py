"""Generated pictures and videos. The same seed always gives the same pixels."""

from fractions import Fraction
from functools import cache
from io import BytesIO

import av
import cv2
import numpy as np
from PIL import Image


@cache
def textured(seed, width=320, height=240):
    """A read-only RGB picture with detail at every scale, which matches no other seed's."""
    random = np.random.default_rng(seed)
    colours = random.uniform(-70, 70, (4, 5, 3)) + random.uniform(80, 180, 3)
    picture = (
        cv2.resize(colours, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    )
    for radius in np.geomspace(min(width, height) / 8, 3, width * height // 300):
        corners = random.uniform((0, 0), (width, height)) + random.uniform(-radius, radius, (4, 2))
        colour = random.integers(0, 256, 3).tolist()
        cv2.fillPoly(picture, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    picture = cv2.GaussianBlur(picture, (0, 0), 0.6)
    picture.flags.writeable = False
    return picture


def grey_of(picture):
    """The luma of an RGB array or Pillow image."""
    return cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY)


def panning(seed, count, width=320, height=240, speed=1):
    """The frames of one shot, which pans over a scene by `speed` pixels a frame."""
    scene = textured(seed, width + count * speed, height)
    return [scene[:, i * speed : i * speed + width] for i in range(count)]


def dissolve(first, second, count):
    """Two shots, the last `count` frames of one blended into the first of the other."""
    pairs = zip(first[-count:], second, np.arange(1, count + 1) / (count + 1), strict=False)
    return [*first[:-count], *(cv2.addWeighted(a, 1 - w, b, w, 0) for a, b, w in pairs), *second[count:]]


def fade(first, second, count, hold=0, level=0):
    """Two shots, faded out and in over `count` frames each, with `hold` flat frames between."""
    flat = [np.full_like(first[0], level)] * (2 * count + hold)
    return dissolve(dissolve(first, flat, count), second, count)


def encode_image(picture, format="JPEG", **options):
    """A file object that holds an array or a Pillow image."""
    file = BytesIO()
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(file, format, **options)
    file.seek(0)
    return file


def write_video(
    target,
    frames,
    rate=25,
    codec="libx264",
    pix_fmt="yuv420p",
    times=None,
    options=None,
    setup=None,
    **container,
):
    """Encode RGB frames into a path, or a file object and a `format`, and return the target.

    `times` are in seconds, for a variable rate. `setup` may change the stream before encoding.
    """
    defaults = {"preset": "veryfast", "crf": "20", "g": "50"} if codec == "libx264" else {}
    with av.open(target, "w", **container) as output:
        stream = output.add_stream(codec, rate=rate, options=defaults | (options or {}))
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        stream.codec_context.time_base = tick = Fraction(1, 1000) if times else 1 / Fraction(rate)
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
                if setup:
                    setup(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame = frame.reformat(
                format=pix_fmt, dst_color_range=stream.codec_context.color_range or None, threads=1
            )
            frame.time_base, frame.pts = tick, round(times[index] / tick) if times else index
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return target


def encode_video(frames, format="mp4", **options):
    """A file object that holds RGB frames; see `write_video`."""
    file = write_video(BytesIO(), frames, format=format, **options)
    file.seek(0)
    return file
