"""Topic models against their peers and targets. Linux only; needs scikit-learn, tomotopy and gensim."""

import argparse
import os
from pathlib import Path

from tests.benchmarks.report import describe_machine, say
from tests.benchmarks.topics import accuracy, scale, speed


def main() -> None:
    names = "lda", "rivals", "plsa", "retrieval", "planted", "scale"
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.topics", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with text/ap, text/med and text/cran")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--documents", type=int, default=1_000_000, help="for scale")
    parser.add_argument("--rows", type=int, help="cut the corpora of the timed sections short, for a trial")
    arguments = parser.parse_args()
    text = arguments.data / "text"
    sections = {
        "lda": lambda: speed.lda(text, arguments.rows),
        "rivals": lambda: speed.rivals(text, arguments.rows),
        "plsa": lambda: speed.plsa(text, arguments.rows),
        "retrieval": lambda: accuracy.retrieval(text),
        "planted": accuracy.recovery,
        "scale": lambda: scale.scale(arguments.documents),
    }
    say(describe_machine(len(os.sched_getaffinity(0))))
    for name in arguments.only:
        sections[name]()


if __name__ == "__main__":
    main()
