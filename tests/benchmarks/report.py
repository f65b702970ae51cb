"""Markdown, printed as soon as it is known."""

import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

_INSTRUCTIONS = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "asimddp")


def say(paragraph: str) -> None:
    print(paragraph, end="\n\n", flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as `rows` yields it."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header), flush=True)
    try:
        for row in rows:
            print("|", " | ".join(map(str, row)), "|", flush=True)
    finally:
        print(flush=True)


def at_least(value: float, target: float, unit: str = "") -> str:
    return verdict(value >= target, f"≥ {target:,g}{unit}")


def at_most(value: float, target: float, unit: str = "") -> str:
    return verdict(value <= target, f"≤ {target:,g}{unit}")


def verdict(met: bool, target: str) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def speed_row(figure: str, ours: float, theirs: float, target: float | None) -> list[str]:
    """A row of figure, our seconds, the peer's seconds, their ratio and its target."""
    ratio = theirs / ours
    goal = at_least(ratio, target, "×") if target else ""
    return [figure, duration(ours), duration(theirs), f"{ratio:.1f}×", goal]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def versions(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def describe_machine(cores: int) -> str:
    info = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", info)
    instructions = ", ".join(name for name in _INSTRUCTIONS if name in info.split())
    return (
        f"Measured on {model[1] if model else platform.machine()} ({instructions}), {cores} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Python {platform.python_version()}, "
        f"{versions('framesift', 'numba', 'numpy', 'dask')}. "
        "Times are wall-clock, with all contenders pinned to one core unless stated."
    )
