import struct
import subprocess
import sys
import zlib
from io import BytesIO

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps, TiffImagePlugin

from framesift.tasks.errors import UnreadableSourceError, UsageError
from framesift.tasks.media import stills
from framesift.tasks.media.query import read_query
from framesift.tasks.media.stills import read_pages
from framesift.tasks.media.thumbnails import encode_thumbnail
from tests.samples import encode_image, grey_of, textured

PIXELS = 1_000_000
PHOTO = Image.fromarray(textured(1))
GREY = grey_of(textured(1))


def read(file, pixels=PIXELS):
    (picture,) = read_pages(file, pixels)
    return picture


def error(first, second):
    return np.abs(first.astype(int) - second).mean()


def oriented(orientation, format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode_image(PHOTO, format, exif=exif)


def heif(*images):
    file, collection = BytesIO(), pillow_heif.HeifFile()
    for image in images:
        collection.add_from_pillow(image)
    collection.save(file, quality=80, enc_params={"preset": "ultrafast"})
    return file


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_pictures_and_boxes_are_as_a_viewer_shows_them(orientation, format):
    file = oriented(orientation, format)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    picture = read(file)
    assert (picture.height, picture.width) == shown.shape[:2]
    assert error(picture.grey, grey_of(shown)) < 1
    assert error(picture.preview, cv2.resize(shown, picture.preview.shape[1::-1])) < 4
    boxed = read_query(file, PIXELS, box=(10, 30, 110, 200))
    assert boxed.region == (10, 30, 110, 200)
    assert error(boxed.grey, grey_of(shown)[30:200, 10:110]) < 1
    assert boxed.preview.shape == picture.preview.shape


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {"keep_rgb": True}),
        ("RGB", "JPEG", {"exif": b"Exif\0\0damaged beyond repair"}),
        ("RGB", "MPO", {"save_all": True, "append_images": [PHOTO.rotate(90)]}),
        ("L", "JPEG", {}),
        ("CMYK", "JPEG", {}),
        ("CMYK", "TIFF", {"compression": "tiff_lzw"}),
        ("LAB", "TIFF", {}),
        ("P", "PNG", {}),
        ("P", "GIF", {}),
        ("RGBA", "PNG", {}),
        ("LA", "PNG", {}),
        ("RGB", "WEBP", {}),
        ("RGB", "AVIF", {"speed": 10}),
        ("RGB", "JPEG2000", {}),
        ("RGB", "BMP", {}),
        ("RGB", "PPM", {}),
    ],
)
def test_every_format_gives_the_same_picture(mode, format, options):
    image = PHOTO.quantize() if mode == "P" else PHOTO.convert(mode)
    shown = grey_of(image.convert("RGB")) if mode == "P" else GREY
    assert error(read(encode_image(image, format, **options)).grey, shown) < 4


@pytest.mark.parametrize(
    ("dtype", "scale", "format"),
    [
        ("<u2", 16, "PNG"),
        ("<u2", 257, "TIFF"),
        (">u2", 16, "TIFF"),
        ("<u2", 4, "JPEG2000"),
        ("f4", 0.004, "TIFF"),
    ],
)
def test_deep_grey_keeps_its_tones_despite_a_hot_pixel(dtype, scale, format):
    deep = (GREY * float(scale)).astype(dtype)
    deep[5, 5] = 65535
    grey = read(encode_image(deep, format)).grey
    assert np.corrcoef(grey.ravel(), GREY.ravel())[0, 1] > 0.995
    assert 1 <= grey.std() / GREY.std() < 1.4


@pytest.mark.parametrize(("level", "shown"), [(0, 0), (4095, 255), (65535, 255)])
def test_a_blank_deep_page_keeps_its_tone(level, shown):
    assert (read(encode_image(np.full((40, 40), level, np.uint16), "TIFF")).grey == shown).all()


def test_transparent_parts_are_white():
    ink = np.zeros((*GREY.shape, 4), np.uint8)
    ink[..., 3] = 255 - GREY
    assert error(read(encode_image(ink, "PNG")).grey, GREY) < 1


def test_every_page_is_read_but_not_a_reduced_copy():
    pages = [Image.fromarray(textured(seed, 200 + seed, 100)) for seed in range(3)]
    file = BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for image, subfile in (pages[0], 2), (pages[0].reduce(4), 1), (pages[1], 2), (pages[2], 2):
            image.save(writer, "TIFF", tiffinfo={254: subfile})
            writer.newFrame()
    for source in file, heif(*pages):
        errors = [
            error(p.grey, grey_of(page)) for p, page in zip(read_pages(source, PIXELS), pages, strict=True)
        ]
        assert max(errors) < 3
        assert read_query(source, PIXELS, page=3).width == 202
        with pytest.raises(UsageError, match="no page 4"):
            read_query(source, PIXELS, page=4)


def test_bytes_after_the_end_marker_are_ignored():
    clean = encode_image(PHOTO)
    assert np.array_equal(read(BytesIO(clean.getvalue() + b"trailer" * 99)).grey, read(clean).grey)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (5000, 1)])
def test_the_thinnest_pictures_are_read(size, format):
    picture = read(encode_image(Image.new("RGB", size), format), pixels=100)
    assert (picture.width, picture.height) == size
    assert Image.open(BytesIO(encode_thumbnail(picture))).size == tuple(min(side, 256) for side in size)


@pytest.mark.parametrize(("mode", "format"), [("RGB", "JPEG"), ("L", "PNG"), ("1", "TIFF"), ("P", "PNG")])
def test_large_pictures_are_reduced_without_aliasing(mode, format):
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (2400, 1000))).convert(mode)
    picture = read(encode_image(stripes, format), pixels=300_000)
    assert picture.grey.shape == (600, 500)
    assert picture.region == (0, 0, 2000, 2400)
    assert error(picture.grey, 128) < 2


def test_a_small_box_keeps_the_detail_of_a_large_picture():
    large = np.tile(GREY, (8, 8))
    boxed = read_query(encode_image(large, quality=95), 50_000, box=(400, 300, 600, 500))
    assert error(boxed.grey, large[300:500, 400:600]) < 2


def test_a_box_is_put_in_order_and_clipped():
    file = encode_image(PHOTO)
    assert read_query(file, PIXELS, box=(500, 100, 200, -5)).region == (200, 0, 320, 100)
    for box in (400, 0, 500, 100), (10, 10, 10, 50), (0, 0, float("nan"), 5):
        with pytest.raises(UsageError, match="box"):
            read_query(file, PIXELS, box=box)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "AVIF", "JPEG2000"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_truncated_file_is_unreadable(format, share):
    whole = encode_image(PHOTO.reduce(2), format).getvalue()
    with pytest.raises(UnreadableSourceError, match=r"empty|decoded|format"):
        read(BytesIO(whole[: int(len(whole) * share)]))


def claiming(format, width, height, **options):
    """A small file whose header says that it is large."""
    data = bytearray(encode_image(PHOTO, format, **options).getvalue())
    if format == "PNG":
        data[16:24] = struct.pack(">II", width, height)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    else:
        at = data.index(struct.pack(">BHH", 8, 240, 320))
        data[at + 1 : at + 5] = struct.pack(">HH", height, width)
    return BytesIO(data)


@pytest.mark.parametrize(("format", "options"), [("PNG", {}), ("JPEG", {"progressive": True})])
def test_too_many_pixels_are_refused_from_the_header(format, options):
    with pytest.raises(UnreadableSourceError, match="750,000,000 pixels, and the limit is 250,000,000"):
        read(claiming(format, 30_000, 25_000, **options))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_huge_baseline_jpeg_is_read_in_little_memory():
    script = (
        "import io, sys; from framesift.tasks.media.stills import read_pages;"
        "(picture,) = read_pages(io.BytesIO(sys.stdin.buffer.read()), 10**6);"
        "print(picture.width, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    data = claiming("JPEG", 30_000, 25_000).getvalue()
    width, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", script], input=data).split())
    assert width == 30_000
    assert kilobytes < 250_000


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "JPEG2000"])
def test_pillows_own_limit_neither_applies_nor_changes(format, monkeypatch):
    file = encode_image(PHOTO, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert read(file).width == 320
    with pytest.raises(Image.DecompressionBombError):
        Image.open(file)


def test_too_many_pages_are_refused_before_any_is_decoded(monkeypatch):
    monkeypatch.setattr(stills, "MAX_PAGES", 2)
    file = encode_image(PHOTO, "TIFF", save_all=True, append_images=[PHOTO] * 2)
    with pytest.raises(UnreadableSourceError, match="the limit is 2"):
        next(read_pages(file, PIXELS))
