"""One archive, the files that commands need beside it, and its floors."""

import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from framesift.pipeline.store.snapshot import Snapshot
from tests.benchmarks.interfaces import floors
from tests.benchmarks.interfaces.inputs import archive
from tests.benchmarks.video.studio import duration


class Case:
    def __init__(self, name: str, data: Path, kept: Path, scratch: Path) -> None:
        self.folder, self.index = archive(name, data, kept), scratch / f"{name}.idx"
        self.files = floors.files_of(self.folder)
        self.query = self.files[len(self.files) // 2]
        self.is_video = self.query.suffix == ".mp4"
        self.seconds = duration(self.query) if self.is_video else 0
        self.at = round(0.84 * self.seconds, 1) or None
        self.newcomer = data / "affine" / "boat" / "img1.jpg"
        self.classifier = kept / "scenes.npz"
        self.moved, self.clip = scratch / f"{name}-moved", scratch / f"{name}-clip.mp4"
        shutil.copytree(self.folder, self.moved, copy_function=os.link)
        if self.is_video:  # up to ten seconds, encoded anew
            cutting = "-ss", str(max(self.at - 10, 0)), "-i", self.query, "-t", "10", "-preset", "veryfast"
            subprocess.run(["ffmpeg", "-nostdin", "-v", "fatal", *cutting, self.clip], check=True)

    @cached_property
    def floors(self) -> dict[str, float]:
        """Seconds for each kind of work. It needs the index. Work that divides is shared by the cores."""
        keyframe, decoding = floors.describing(self.files), floors.decoding(self.files)
        snapshot = Snapshot.open(self.index)
        keyframes = snapshot.keyframe_count
        one_source, seconds = floors.decoding([self.query]), self.seconds
        features = (decoding + keyframes * keyframe) / floors.CORES
        sampled = 480 / seconds if seconds else 72  # files, by `plan`
        return {
            "nothing": 0,
            "listing": floors.listing(self.folder),
            "index": floors.reading(self.index),
            "source": one_source,
            # A moment of a video takes about a second's decoding from the last key frame.
            "query": keyframe + (one_source / seconds if seconds else one_source),
            "clip": floors.decoding([self.clip]) + min(seconds, 10) * keyframe if seconds else 0,
            "sample": features * min(sampled / len(self.files), 1),
            "features": features,
            "thumbnails": keyframes * floors.thumbnail(snapshot) / floors.CORES,
        }
