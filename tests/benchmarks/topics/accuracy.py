"""Retrieval with topic models, and the recovery of planted topics."""

import numpy as np

from framesift.pipeline import fit_topics
from tests.benchmarks.report import at_least, at_most, say, table, verdict
from tests.benchmarks.topics.text import read_collection
from tests.tasks.topics.corpora import matched, planted

SIZES = 32, 48, 64, 80, 128  # Hofmann's


def retrieval(folder):
    say(
        "Mean precision at recall 0.1 to 0.9, in percent. A model's cosine is mixed half and half with the "
        f"words'. K is {', '.join(map(str, SIZES))}; *combined* averages their scores. With tf-idf, "
        "the words' cosine and LSA use weighted counts; pLSA is always fitted to plain ones."
    )
    header = ["Set", "Weights", "Cosine", "LSA, best K", "LSA, combined", "pLSA, mean of K", "pLSA, combined"]
    table([*header, "Target"], (row for name in ("med", "cran") for row in _retrieval_rows(folder, name)))


def _retrieval_rows(folder, name):
    counts, queries, relevant = read_collection(folder, name)
    plsa = [_model_cosines(counts, queries, "plsa", size) for size in SIZES]
    idf = np.log(counts.shape[0] / (counts > 0).sum(axis=0))
    for weighting, weights in ("tf", np.ones_like(idf)), ("tf-idf", idf):
        words = _cosines((queries * weights).toarray(), (counts * weights).toarray())
        lsa = [_model_cosines(counts * weights, queries * weights, "lsa", size) for size in SIZES]
        lsa_each, plsa_each = (
            [_precision(words + one, relevant) for one in scores] for scores in (lsa, plsa)
        )
        lsa_all, plsa_all = (_precision(words + np.mean(scores, axis=0), relevant) for scores in (lsa, plsa))
        figures = _precision(words, relevant), max(lsa_each), lsa_all, np.mean(plsa_each), plsa_all
        met = plsa_all > figures[0] and plsa_all >= max(figures[1:3])
        yield name, weighting, *(f"{figure:.1f}" for figure in figures), verdict(met, "> cosine, ≥ LSA")


def _model_cosines(counts, queries, model, size):
    fitted = fit_topics(counts, model, size)
    return _cosines(fitted.fold_in(queries), fitted.doc_topic)


def _cosines(queries, documents):
    first, second = (
        x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-30) for x in (queries, documents)
    )
    return first @ second.T


def _precision(scores, relevant):
    """Interpolated, over the queries that have an answer."""
    means = []
    for own, wanted in zip(scores, relevant, strict=True):
        if len(ranks := np.flatnonzero(wanted[np.argsort(-own, kind="stable")]) + 1):
            best_from_here = np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1]
            means.append(best_from_here[-(-np.arange(1, 10) * len(ranks) // 10) - 1].mean())
    return 100 * np.mean(means)


def recovery():
    say("Ten corpora of 3,000 documents with 30 planted topics each. Distances are total variation.")
    header = ["Model", "Mean distance", "Worst topic", "Target", "Least gain of an iteration", "Target"]
    corpora = [planted(3000, 1000, 30, 100, 0.1, seed) for seed in range(10)]
    table(header, (_recovery_row(corpora, *way) for way in [("lda", True), ("plsa", True), ("plsa", False)]))


def _recovery_row(corpora, model, tempered):
    fits = [(fit_topics(counts, model, 30, tempered=tempered), true) for counts, true, _ in corpora]
    distances = np.array([matched(true, fitted.topic_word)[1] for fitted, true in fits])
    row = [f"{distances.mean():.3f}", f"{distances.max():.3f}", at_most(distances.max(), 0.15)]
    if model == "plsa" and tempered:
        return ["pLSA, tempered", *row, "", ""]
    gain = min(np.diff(fitted.history[:, 0]).min() for fitted, _ in fits)
    return ["LDA" if model == "lda" else "pLSA, untempered", *row, f"{gain:.1e}", at_least(gain, 0)]
