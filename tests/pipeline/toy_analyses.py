"""What the toy methods of test_analysing.py apply; sandboxes import it."""

from scipy.sparse import csr_array


def centre(model, settings, batch):
    return {"words": csr_array(batch.vectors("pixels") - model["offset"])}


def double(model, settings, batch):
    return {"topics": 2 * batch.vectors("words").toarray()}
