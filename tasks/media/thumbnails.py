"""The small picture of a keyframe that an index keeps."""

from io import BytesIO

from PIL import Image

from framesift.tasks.picture import Picture

_QUALITY = 55  # about 7 KB for a photo


def encode_thumbnail(picture: Picture) -> bytes:
    """Return the picture's preview as a JPEG."""
    encoded = BytesIO()
    Image.fromarray(picture.preview).save(encoded, "JPEG", quality=_QUALITY)
    return encoded.getvalue()
