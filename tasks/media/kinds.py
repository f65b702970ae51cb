"""What a file's name says about it, for decisions made before it is opened."""

import re
from functools import lru_cache
from posixpath import splitext

_STILLS = re.compile(
    r"jpe?g|jpe|jfif|mpo|a?png|tiff?|webp|avifs?|hei[cf]s?|hif|jp[2fx]|j2[ck]|gif|bmp|p[bgpn]m|psd|qoi"
)
_VIDEOS = re.compile(
    r"mp4|m4v|mov|qt|3g[p2]|mj2|mkv|webm|avi|divx|mxf|gxf|ts|m2ts?|mts|mpe?g|m[12]v|vob|mod|tod|dv|dif|"
    r"wmv|asf|wtv|flv|f4v|ogv|rm|rmvb|nut|y4m|ivf|h?26[45]|hevc"
)
_SKIPPED = {
    "not a picture or video": re.compile(
        r"txt|md|rst|log|csv|tsv|json|jsonl|xml|xmp|aae|ya?ml|toml|ini|html?|srt|vtt|nfo|md5|sha\d*|"
        r"db|parquet|docx?|xlsx?|pptx?|zip|tar|gz|7z|py|m3u8?"
    ),
    "audio": re.compile(r"mp3|m4[ab]|aac|wav|aiff?|flac|oga|opus|wma"),
    "documents and vector drawings are not indexed": re.compile(r"pdf|e?ps|ai|svg"),
    # These pass for TIFF or MP4, but hold only a small preview that we could read.
    "camera raw files are not indexed": re.compile(r"dng|nef|nrw|cr[23w]|arw|sr2|orf|rw2|raf|pef|srw"),
}


def skip_reason(name: str) -> str | None:
    """Say why a file of this name need not be opened; None if its content must decide."""
    if name.rpartition("/")[2].startswith("."):
        return "hidden file"
    return _reason_for(_suffix(name))


def may_be_video(name: str) -> bool:
    """Whether the name is a video's, so that its duration is worth knowing before work is shared out."""
    return bool(_VIDEOS.fullmatch(_suffix(name)))


def claims_to_be_media(name: str) -> bool:
    """Whether the name promises a picture or video, so that other content is a failure."""
    return may_be_video(name) or bool(_STILLS.fullmatch(_suffix(name)))


@lru_cache
def _reason_for(suffix: str) -> str | None:
    return next((reason for reason, pattern in _SKIPPED.items() if pattern.fullmatch(suffix)), None)


def _suffix(name: str) -> str:
    return splitext(name)[1][1:].lower()
