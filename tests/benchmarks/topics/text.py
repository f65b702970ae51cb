"""Read the AP, MED and Cranfield collections."""

import re

import numpy as np
from scipy.sparse import csr_array

_FILES = {"med": ("MED.ALL", "MED.QRY", "MED.REL"), "cran": ("cran.all.1400", "cran.qry", "cranqrel")}


def read_counts(folder, name):
    if name != "ap":
        return read_collection(folder, name)[0]
    lines = (folder / "ap" / "ap.dat").read_text().splitlines()
    entries = [
        (row, *map(int, pair.split(":"))) for row, line in enumerate(lines) for pair in line.split()[1:]
    ]
    rows, words, counts = np.array(entries, np.int32).T
    return csr_array((counts, (rows, words)))


def read_collection(folder, name):
    """Counts of documents and of queries, and which documents answer each query. Nothing is stemmed."""
    from sklearn.feature_extraction.text import CountVectorizer

    documents, queries, judgements = ((folder / name / file).read_text() for file in _FILES[name])
    vectorizer = CountVectorizer(stop_words="english", min_df=2, token_pattern="[a-z]{2,}")
    counts = csr_array(vectorizer.fit_transform(_records(documents)))
    asked = csr_array(vectorizer.transform(_records(queries)))
    relevant = np.zeros((asked.shape[0], counts.shape[0]), bool)
    for line in judgements.splitlines():
        query, *_, document, grade = map(int, line.split())
        relevant[query - 1, document - 1] = grade > 0
    return counts, asked, relevant


def _records(text):
    return re.split(r"(?m)^\.I \d+\s*$", text)[1:]
