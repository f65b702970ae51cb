"""Makes decoders and disks misbehave in any Python process that has this folder on its path.

Beside a picture, a file `.NAME.fault` names what goes wrong with it, and how often if not always.
Each decoding of the picture, or each faulty opening, adds a byte to `.NAME.tally`.
"""

import ctypes
import errno
import os
import signal
import time
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem
from PIL import ImageFile


def fail(number):
    raise OSError(number, os.strerror(number))


DECODING = {
    "none": lambda: None,
    "slow": lambda: time.sleep(0.2),
    "segfault": lambda: ctypes.string_at(0),
    "hang": lambda: ctypes.PyDLL(None).sleep(60),  # holds the GIL, as a decoder may
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
}
OPENING = {
    "bad sector": lambda: fail(errno.EIO),
    "forbidden": lambda: fail(errno.EACCES),
    "unreachable": lambda: fail(errno.EHOSTUNREACH),
    "stall": lambda: time.sleep(60),
}


def misbehave(path, faults):
    note, tally = (Path(path).with_name(f".{Path(path).name}.{kind}") for kind in ("fault", "tally"))
    if os.path.exists(note):
        fault, times = note.read_text().split(",")
        if fault in faults:
            with tally.open("ab") as file:
                file.write(b".")
            if tally.stat().st_size <= float(times):
                faults[fault]()


def load(image, original=ImageFile.ImageFile.load):
    if image.tile and (path := getattr(image.fp, "path", None)):
        misbehave(path, DECODING)
    return original(image)


def open_file(files, path, *arguments, original=LocalFileSystem._open, **options):
    misbehave(path, OPENING)
    return original(files, path, *arguments, **options)


ImageFile.ImageFile.load = load
LocalFileSystem._open = open_file
