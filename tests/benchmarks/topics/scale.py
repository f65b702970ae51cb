"""LDA on many synthetic documents: time, the driver's memory, and a second worker."""

import logging
import re
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from tests.benchmarks.report import at_least, at_most, duration, say, table
from tests.benchmarks.topics.contenders import afresh

TOPICS, WORDS, LENGTH = 32, 2000, 60
ITERATIONS = 6
_CHUNK, _POOL = 10_000, 50_000


def scale(documents):
    say(
        f"LDA with {TOPICS} topics and {ITERATIONS} iterations, on documents of {LENGTH} of {WORDS:,} words. "
        "*Cluster* is Dask with single-threaded worker processes; *local* is `workers=`. Memory is the "
        "driver's peak beyond the counts that it was given and the `doc_topic` that it returns."
    )
    with TemporaryDirectory() as folder:
        small, large = (_write(Path(folder) / f"{n}.npz", n) for n in (documents // 10, documents))
        ways = [(small, 1, True), (large, 1, True), (large, 2, True)]
        ways += [(small, 1, False), (large, 1, False), (large, 2, False)]
        runs = [afresh(_fit, *way, cores=2) for way in ways]
    rows = [
        (
            f"{int(path.stem):,}",
            "cluster" if dask else "local",
            workers,
            duration(seconds),
            f"{extra:,.0f} MB",
        )
        for (path, workers, dask), (seconds, extra) in zip(ways, runs, strict=True)
    ]
    table(["Documents", "Where", "Workers", "Time", "Driver's memory"], rows)
    figures = []
    for where, ((few, _), (one, _), (two, _)) in ("cluster", runs[:3]), ("local", runs[3:]):
        growth, gain = one / few / 10, one / two
        figures.append(
            [f"Time a document, large to small, {where}", f"{growth:.2f}×", at_most(growth, 1.25, "×")]
        )
        figures.append([f"Two workers against one, {where}", f"{gain:.2f}×", at_least(gain, 1.7, "×")])
    more = runs[1][1] - runs[0][1]
    figures.append(["Growth of the driver's memory, cluster", f"{more:.0f} MB", at_most(more, 50, " MB")])
    table(["Figure", "Measured", "Target"], figures)


def _write(path, documents):
    """Each document draws its words from three topics."""
    random = np.random.default_rng(0)
    pools = np.array([random.choice(WORDS, _POOL, p=p) for p in random.dirichlet([0.05] * WORDS, TOPICS)])
    parts = []
    for start in range(0, documents, _CHUNK):
        count = min(_CHUNK, documents - start)
        topics = random.integers(TOPICS, size=(count, 3)).repeat(
            [LENGTH // 2, LENGTH // 3, LENGTH // 6], axis=1
        )
        words = pools[topics, random.integers(_POOL, size=topics.shape)].astype(np.int32).ravel()
        starts = np.arange(count + 1, dtype=np.int32) * LENGTH
        parts.append(sparse.csr_array((np.ones_like(words), words, starts), (count, WORDS)))
        parts[-1].sum_duplicates()
    sparse.save_npz(path, sparse.vstack(parts, format="csr"), compressed=False)
    return path


def _fit(path, workers, dask):
    """Seconds, and megabytes."""
    from framesift.pipeline import fit_topics

    counts = sparse.load_npz(path)
    with _cluster(workers) if dask else nullcontext() as client:
        options = {"topics": TOPICS, "tolerance": 0, "client": client, "workers": None if dask else workers}
        fit_topics(counts[:5000], iterations=1, **options)  # loads the kernels everywhere
        before, start = _megabytes("VmRSS"), time.perf_counter()
        model = fit_topics(counts, iterations=ITERATIONS, **options)
        return time.perf_counter() - start, _megabytes("VmHWM") - before - model.doc_topic.nbytes / 1e6


def _cluster(workers):
    from distributed import Client

    ports = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    return Client(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", silence_logs=logging.ERROR, **ports
    )


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
