"""Each contender, run in a fresh process. This module loads nothing heavy, so that our imports are timed."""

import itertools
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

TOPICS = 64


def afresh(function, *arguments, cores=1):
    """Call a function in a new interpreter that has so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])  # libraries size their thread pools as they load
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            return executor.submit(function, *arguments).result()
    finally:
        os.sched_setaffinity(0, allowed)


def ours(counts, options):
    """The seconds of a first fit, with its imports, and of a second; and the model."""
    times = [time.perf_counter()]
    for _ in range(2):
        from framesift.pipeline import fit_topics

        model = fit_topics(counts, topics=TOPICS, **options)
        times.append(time.perf_counter())
    return times[1] - times[0], times[2] - times[1], model


def scikit_lda(counts):
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(TOPICS, learning_method="batch", max_iter=50, random_state=0)
    start = time.perf_counter()
    model.fit(counts)
    return time.perf_counter() - start, model.transform(counts), _rows_of_one(model.components_)


def scikit_nmf(counts):
    from sklearn.decomposition import NMF

    model = NMF(TOPICS, beta_loss="kullback-leibler", solver="mu", random_state=0)
    start = time.perf_counter()
    weights = model.fit_transform(counts)
    seconds = time.perf_counter() - start
    doc_topic = _rows_of_one(weights * model.components_.sum(axis=1))
    return seconds, doc_topic, _rows_of_one(model.components_), model.n_iter_


def tomotopy_steps(counts):
    """Train on and on. After each stretch, give the seconds so far, `doc_topic` and `topic_word`."""
    import numpy as np
    import tomotopy

    start = time.perf_counter()
    model, rows = tomotopy.LDAModel(k=TOPICS, seed=0), np.flatnonzero(counts.sum(axis=1))
    for row in rows:
        entries = slice(*counts.indptr[row : row + 2])
        model.add_doc(list(map(str, counts.indices[entries].repeat(counts.data[entries]).tolist())))

    def read():
        doc_topic, topic_word = np.ones((counts.shape[0], TOPICS)), np.empty((TOPICS, counts.shape[1]))
        doc_topic[rows] = [document.get_topic_dist() for document in model.docs]
        topic_word[:] = model.eta
        used = list(map(int, model.used_vocabs))
        topic_word[:, used] = [model.get_topic_word_dist(k, normalize=False) for k in range(TOPICS)]
        return _rows_of_one(doc_topic), _rows_of_one(topic_word)

    seconds = 0.0
    while True:
        model.train(max(5, model.global_step // 10), workers=1)
        seconds += time.perf_counter() - start
        yield seconds, *read()
        start = time.perf_counter()


def gensim_steps(counts):
    """Likewise, but each time afresh, since a further `update` would count the documents as new ones."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel
    from scipy.sparse import csr_matrix

    corpus = list(Sparse2Corpus(csr_matrix(counts), documents_columns=False))
    words = {word: str(word) for word in range(counts.shape[1])}
    options = {"alpha": "auto", "eta": "auto", "eval_every": None, "random_state": 0}
    for doublings in itertools.count():
        start = time.perf_counter()
        model = LdaModel(corpus, TOPICS, words, passes=2**doublings, **options)
        yield time.perf_counter() - start, _rows_of_one(model.inference(corpus)[0]), model.get_topics()


def _rows_of_one(matrix):
    matrix = matrix + 1e-30
    return matrix / matrix.sum(axis=1, keepdims=True)
