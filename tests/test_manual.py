"""The manual's commands and Python run as they are written, given files of the names that they use."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import typer.main
from PIL import Image
from scipy import sparse

from framesift.pipeline import build
from framesift.pipeline.cli.app import app
from tests.pipeline.archives import run, write_photos
from tests.samples import panning, textured, write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands
# These need a cluster or a bucket, or never end. Their own tests run them, and here they are only parsed.
ELSEWHERE = re.compile(r"--cluster|--scheduler|launch\(|s3://|/data/|^framesift serve")


def examples(page):
    """Each command, and each block of Python, with its language."""
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "python":
            yield language, text
        else:
            yield from (("sh", line) for line in re.findall("^framesift .*", text.replace("\\\n", ""), re.M))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    photos = write_photos(folder / "photos", range(24))
    shutil.copy(photos[1], photos[-1])
    write_photos(folder / "new", [30])
    for name in "train", "test", "people", "kinds":
        for kind, first in ("cats", 0), ("background" if name == "kinds" else "dogs", 12):
            write_photos(folder / name / kind, range(first, first + (3 if name == "test" else 12)))
    rows = [f"photos/{path.name},{1940 + number},{number % 2}" for number, path in enumerate(photos)]
    (folder / "labelled.csv").write_text("\n".join(["path,year,label", *rows]))
    for name in "poster.jpg", "photo.jpg":
        Image.open(photos[0]).resize((640, 480)).save(folder / name)
    (folder / "tapes").mkdir()
    shots = [*panning(40, 8, 512, 320), *[textured(41, 512, 320)] * 162]
    shutil.copy(write_video(folder / "film.mp4", shots, rate=2), folder / "tapes" / "news.mp4")
    write_video(folder / "montage.mp4", shots[:8], rate=2)
    build([folder / "labelled.csv", folder / "tapes"], folder / "archive.idx", workers=1)
    for name in "train", "test":
        build(folder / name, folder / f"{name}.idx", workers=1)
    return folder


def variables():
    """What the Python examples take as given."""
    random = np.random.default_rng(0)
    counts, labels = sparse.csr_array(random.poisson(1, (80, 100))), np.arange(80) % 2
    vectors = random.normal(labels[:, None], 1, (80, 6))
    names = {"counts": counts, "vectors": vectors, "labels": labels, "rgb": textured(0, 64, 48)}
    return names | {"other_counts": counts[:2], "more": vectors[:2]}


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_its_examples_run(page, files, tmp_path, monkeypatch):
    for path in files.iterdir():
        if path.suffix == ".idx":
            shutil.copytree(path, tmp_path / path.name)
        else:
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "archive").symlink_to(files / "photos")
    for name in "ca.pem", "me.pem", "me.key":
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    names = variables()
    for language, text in examples(page):
        runs = not ELSEWHERE.search(text) and ("--export" not in text or find_spec("opentimelineio"))
        if language == "python":
            code = compile(text, page.name, "exec")
            if runs:
                exec(code, names)
            continue
        _, command, *words = shlex.split(text.partition(" > ")[0], comments=True)
        COMMANDS[command].make_context(command, list(words))
        if runs:
            status, _, messages = run(command, *words)
            assert status == 0, f"{text}\n{messages}"


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    names = {f"framesift {name}" for name in COMMANDS}
    names |= {own.opts[0] for command in COMMANDS.values() for own in command.params if own.opts[0][0] == "-"}
    # Settings are listed by their keys in a TOML file.
    assert not [
        name for name in names if name not in manual and f"`{name[2:].replace('-', '_')}`" not in manual
    ]


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("[dnt]*/**/README.md")], ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], path
