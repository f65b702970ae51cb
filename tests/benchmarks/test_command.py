import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import encode_image, textured


def write_views(seed, *paths):
    for shift, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(textured(seed)[5 * shift :, 9 * shift :]).read())


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks pin processes to cores")
def test_it_scores_easy_sets_and_outlives_a_section_that_fails(tmp_path):
    truth = tmp_path / "oxford" / "gt"
    truth.mkdir(parents=True)
    for grade, text in {"query": "oxc1_a0 20 20 300 200", "good": "a0", "ok": "b0", "junk": ""}.items():
        (truth / f"tower_1_{grade}.txt").write_text(text)
    for seed in range(3):
        write_views(seed, *(tmp_path / f"oxford/images/{view}{seed}.jpg" for view in "ab"))
        write_views(seed, *(tmp_path / f"ukbench/{seed}{view}.jpg" for view in "abcd"))
        write_views(seed, *(tmp_path / f"covers/{side}/{seed}.jpg" for side in ("reference", "query")))

    command = [sys.executable, "-m", "tests.benchmarks", tmp_path, "--only", "burrow,accuracy"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.returncode == 1
    assert "The section `burrow` failed" in done.stdout  # there are no videos
    assert "`accuracy` failed" not in done.stdout, done.stderr
    assert done.stdout.count("| 1.000 |") == 3
