"""How names and times are written for people."""


def printable(text: str) -> str:
    r"""Spell the bytes of a file name that aren't UTF-8 as \xe9 and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def clock(seconds: float) -> str:
    """Write a time as h:mm:ss.s."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
