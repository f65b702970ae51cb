"""LDA and pLSA on one core, against scikit-learn, tomotopy and gensim."""

import time

import numpy as np

from tests.benchmarks.report import at_least, duration, say, table, verdict, versions
from tests.benchmarks.topics import contenders
from tests.benchmarks.topics.contenders import TOPICS, afresh
from tests.benchmarks.topics.text import read_counts
from tests.tasks.topics.corpora import leave_out, log_likelihood, perplexity

PATIENCE = 5e-5  # seconds of a rival's training for each entry of the counts: 14 s on ap


def lda(folder, rows):
    say(
        f"LDA with {TOPICS} topics and defaults, against 50 batch iterations of {versions('scikit-learn')}. "
        "A tenth of each document's words is left out. *First* is in a fresh process, with our imports and "
        "Numba's start; *again* is a second fit."
    )
    header = [
        "Set",
        "First",
        "Again",
        "scikit-learn",
        "Ratio, first",
        "Target",
        "Perplexity",
        "Theirs",
        "Target",
    ]
    table(header, (_lda_row(name, read_counts(folder, name)[:rows]) for name in ("ap", "med", "cran")))


def _lda_row(name, counts):
    training, left_out = leave_out(counts)
    afresh(contenders.ours, training[:20], {"iterations": 1})  # fills the cache of kernels
    first, again, model = afresh(contenders.ours, training, {"model": "lda"})
    seconds, *theirs = afresh(contenders.scikit_lda, training)
    own, other = perplexity(left_out, model.doc_topic, model.topic_word), perplexity(left_out, *theirs)
    target = at_least(seconds / first, 10, "×") if name == "ap" else ""
    times = *map(duration, (first, again, seconds)), f"{seconds / first:.1f}×", target
    return name, *times, f"{own:,.0f}", f"{other:,.0f}", verdict(own <= other, "no worse")


def rivals(folder, rows):
    training, left_out = leave_out(read_counts(folder, "ap")[:rows])
    runs = afresh(_our_runs, training, left_out)
    curves = [afresh(_curve, name, training, left_out) for name in ("tomotopy", "gensim")]
    say(
        f"Time to equal perplexity on ap, against {versions('tomotopy', 'gensim')}, with libraries loaded. "
        "Each row is one fit of ours, and the time at which a rival first did as well."
    )
    header = ["Our fit", "Perplexity", "Ours", "tomotopy", "gensim", "Ratio to the faster", "Aim"]
    table(header, (_rival_row(*run, curves) for run in runs))


def _our_runs(training, left_out):
    from framesift.pipeline import fit_topics

    fit_topics(training[:20], iterations=1)
    runs = []
    for label, options in {"Default": {}, "`tempered=False`": {"tempered": False}}.items():
        start = time.perf_counter()
        model = fit_topics(training, "lda", TOPICS, **options)
        seconds = time.perf_counter() - start
        runs.append((label, perplexity(left_out, model.doc_topic, model.topic_word), seconds))
    return runs


def _curve(name, training, left_out):
    """Seconds of training and perplexity, stretch by stretch."""
    curve = []
    for seconds, *model in getattr(contenders, f"{name}_steps")(training):
        curve.append((seconds, perplexity(left_out, *model)))
        if seconds > PATIENCE * training.nnz:
            break
    return curve


def _rival_row(label, goal, seconds, curves):
    times, cells = [], []
    for curve in curves:
        reached = next((at for at, value in curve if value <= goal), None)
        times.append(reached or curve[-1][0])
        best = min(value for _, value in curve)
        cells.append(duration(reached) if reached else f"> {duration(times[-1])} (best {best:,.0f})")
    ratio = min(times) / seconds
    shown = "> " * cells[np.argmin(times)].startswith(">") + f"{ratio:.1f}×"
    return label, f"{goal:,.0f}", duration(seconds), *cells, shown, at_least(ratio, 2, "×")


def plsa(folder, rows):
    say(
        f"Untempered pLSA with {TOPICS} topics, run until it has the log-likelihood of scikit-learn's KL NMF."
    )
    header = [
        "Set",
        "Theirs, nats a word",
        "Ours",
        "Iterations, theirs / ours",
        "scikit-learn",
        "First",
        "Again",
    ]
    results = (_plsa_row(name, read_counts(folder, name)[:rows]) for name in ("ap", "cran"))
    table([*header, "Ratio, first", "Target"], results)


def _plsa_row(name, counts):
    from framesift.pipeline import fit_topics

    seconds, *theirs, their_iterations = afresh(contenders.scikit_nmf, counts)
    goal, options = log_likelihood(counts, *theirs), {"model": "plsa", "tempered": False, "tolerance": 0}
    likelihoods = fit_topics(counts, topics=TOPICS, iterations=400, **options).history[:, 0]
    iterations = max(int(np.searchsorted(likelihoods, goal)), 1)
    first, again, model = afresh(contenders.ours, counts, options | {"iterations": iterations})
    own = log_likelihood(counts, model.doc_topic, model.topic_word)
    target = (
        verdict(seconds / first >= 5 and own >= goal, "≥ 5× to the same likelihood") if name == "ap" else ""
    )
    times = *map(duration, (seconds, first, again)), f"{seconds / first:.1f}×"
    return name, f"{goal:.4f}", f"{own:.4f}", f"{their_iterations} / {iterations}", *times, target
