from io import BytesIO

from framesift.tasks.media.container import open_container
from tests.samples import encode_video, panning


def test_tags_that_are_not_utf8_do_not_stop_a_video():
    video = encode_video(panning(0, 3), "matroska").getvalue()
    assert b"Lavf" in video  # the encoder's name
    with open_container(BytesIO(video.replace(b"Lavf", "Café".encode("latin-1")))) as container:
        assert len(list(container.decode(video=0))) == 3
