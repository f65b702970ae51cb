"""Corpora with planted topics, and ways to judge a model of them."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array


def planted(documents=600, words=300, topics=8, length=80, alpha=0.2, seed=0):
    """Counts drawn from LDA, and the true P(word | topic) and P(topic | document)."""
    random = np.random.default_rng(seed)
    topic_word = random.dirichlet(np.full(words, 0.05), topics)
    doc_topic = random.dirichlet(np.broadcast_to(alpha, topics), documents)
    return csr_array(random.multinomial(length, doc_topic @ topic_word)), topic_word, doc_topic


def matched(true, found):
    """For each true topic, the found one that is paired with it, and their total variation distance."""
    distances = np.abs(true[:, None] - found).sum(axis=2) / 2
    pairs = linear_sum_assignment(distances)
    return pairs[1], distances[pairs]


def leave_out(counts, share=0.1, seed=1):
    """Split every document's words at random: those to learn from, and those left out."""
    left_out = counts.copy()
    left_out.data = np.random.default_rng(seed).binomial(counts.data, share)
    return counts - left_out, left_out


def log_likelihood(counts, doc_topic, topic_word):
    """In nats a word."""
    entries = counts.tocoo()
    chances = np.einsum("ij,ij->i", doc_topic[entries.row], topic_word.T.copy()[entries.col], dtype=float)
    return entries.data @ np.log(chances) / entries.data.sum()


def perplexity(counts, doc_topic, topic_word):
    return np.exp(-log_likelihood(counts, doc_topic, topic_word))
