import subprocess
import sys
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.kinds import may_be_video, skip_reason
from framesift.tasks.media.probe import Media, probe
from framesift.tasks.media.scan import scan_video
from framesift.tasks.media.stills import read_pages
from tests.samples import encode_image, encode_video, panning, textured, write_video


@pytest.mark.parametrize("name", [".DS_Store", "a/._x.jpg", "a/Thumbs.db", "x.jpg.xmp", "x.TXT", "song.mp3"])
def test_clutter_is_skipped_by_name(name):
    assert skip_reason(name)


@pytest.mark.parametrize("name", ["x.JPG", "x.jpeg", ".hidden/x.png", "x.jpg_large", "scan0001", "x.MOV"])
def test_anything_that_may_be_media_is_opened(name):
    assert skip_reason(name) is None
    assert may_be_video(name) == (name == "x.MOV")


def test_content_decides_the_kind():
    frames = panning(1, 50, 64, 48)
    images = [Image.fromarray(frame) for frame in frames[:3]]
    assert probe(encode_image(frames[0], "PNG"), "x.mp4") == Media("still")
    assert probe(encode_image(images[0], "TIFF", save_all=True, append_images=images)) == Media("still")
    assert probe(encode_image(images[0], "GIF", save_all=True, append_images=images)) == Media("video")
    assert probe(encode_video(frames), "x.jpg") == Media("video", 2.0)


@pytest.mark.parametrize("content", [b"", b"Some notes on this folder.\n" * 50])
def test_unknown_content_fails_only_under_a_name_that_promises_media(content):
    assert probe(BytesIO(content), "README").kind == "other"
    for name in "x.jpg", "x.mp4":
        with pytest.raises(UnreadableSourceError, match=r"empty|known format"):
            probe(BytesIO(content), name)


def test_audio_with_cover_art_is_no_video():
    file = BytesIO()
    with av.open(file, "w", format="mp4") as output:
        audio, cover = output.add_stream("aac", rate=8000), output.add_stream("mjpeg")
        coder = cover.codec_context
        coder.width, coder.height, coder.pix_fmt = 320, 240, "yuvj420p"
        cover.disposition = av.stream.Disposition.attached_pic.value
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux([*cover.encode(av.VideoFrame.from_ndarray(textured(1))), *cover.encode()])
        output.mux([*audio.encode(silence), *audio.encode()])
    assert probe(file, "album.mp4") == Media("other", reason="audio with no video")


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_named_like_a_video_is_refused(script, tmp_path):
    write_video(tmp_path / "real.ts", panning(1, 25, 64, 48))
    (tmp_path / "list.mp4").write_text(script)
    with (
        (tmp_path / "list.mp4").open("rb") as file,
        pytest.raises(UnreadableSourceError, match="known format"),
    ):
        probe(file, "list.mp4")


class FailingFile(BytesIO):
    """A file on a store that stops answering halfway through."""

    def read(self, size=-1):
        if size < 0 or self.tell() + size > len(self.getvalue()) // 2:
            raise OSError("the store is unreachable")
        return super().read(size)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "mp4", "mpegts", "matroska"])
def test_a_failed_read_is_not_blamed_on_the_file(format):
    if format.isupper():
        reading = read_pages(FailingFile(encode_image(textured(1), format).getvalue()), 1000)
    else:
        reading = scan_video(FailingFile(encode_video(panning(1, 150), format).getvalue()), 1000)
    with pytest.raises(OSError, match="unreachable"):
        list(reading)


def test_a_jpeg_loads_no_other_decoder():
    script = (
        "import io, sys; from framesift.tasks.media import probe, query;"
        "file = io.BytesIO(sys.stdin.buffer.read()); probe.probe(file); query.read_query(file, 1000);"
        "print(*(name for name in sys.modules if name in ('av', 'pillow_heif') or 'ImagePlugin' in name))"
    )
    photo = encode_image(textured(1)).getvalue()
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=photo).strip() == b"PIL.JpegImagePlugin"
    )
