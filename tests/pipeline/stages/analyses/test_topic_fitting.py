import numpy as np
import pytest
from scipy import sparse

from framesift.pipeline import fit_topics
from framesift.pipeline.store import checkpoints
from framesift.tasks.errors import UsageError
from framesift.tasks.topics import counts as cutting
from framesift.tasks.topics import lda, plsa
from tests.pipeline.archives import cluster
from tests.tasks.topics.corpora import leave_out, log_likelihood, matched, perplexity, planted

COUNTS, TOPIC_WORD, DOC_TOPIC = planted()
METHODS = {"lda": lda, "plsa": plsa}


@pytest.fixture
def five_blocks(monkeypatch):
    monkeypatch.setattr(cutting, "block_count", lambda *_: 5)


def assert_same(first, second):
    np.testing.assert_equal(first.arrays(), second.arrays())
    np.testing.assert_equal(first.doc_topic, second.doc_topic)


def assert_distributions(model, shape, topics):
    assert (model.doc_topic.shape, model.topic_word.shape) == ((shape[0], topics), (topics, shape[1]))
    for rows in model.doc_topic, model.topic_word:
        assert (rows > 0).all()
        np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-6)


def watching(monkeypatch, model, event):
    """Call `event` with the number of each iteration as it starts, and give the list of those numbers."""
    iterate, seen = METHODS[model].iterate, []

    def watched(blocks, state, settings):
        seen.append(state.iterations)
        event(seen)
        return iterate(blocks, state, settings)

    monkeypatch.setattr(METHODS[model], "iterate", watched)
    return seen


@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_planted_topics_are_recovered(model, seed):
    counts, topic_word, doc_topic = planted(1500, 500, 20, seed=seed, alpha=0.1)
    fitted = fit_topics(counts, model, 20, seed)
    order, distances = matched(topic_word, fitted.topic_word)
    assert distances.max() < 0.15
    assert np.abs(fitted.doc_topic[:, order] - doc_topic).sum(axis=1).mean() / 2 < 0.2


def test_the_prior_is_estimated():
    alpha = np.array([0.1, 0.2, 0.5, 1.0])
    counts, topic_word, _ = planted(1500, topics=4, length=200, alpha=alpha)
    fitted = fit_topics(counts, "lda", 4)
    np.testing.assert_allclose(fitted.prior[matched(topic_word, fitted.topic_word)[0]], alpha, rtol=0.2)


@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("topics", [3, 8, 20])
def test_em_never_lowers_its_objective(model, topics):
    objective = fit_topics(COUNTS, model, topics, tempered=False, tolerance=0, iterations=60).history[:, 0]
    assert len(objective) >= 55
    assert objective[-1] > objective[0]
    assert np.diff(objective).min() > -1e-6  # rounding


def test_plsas_history_is_the_likelihood():
    shorter, longer = (fit_topics(COUNTS, "plsa", 8, tempered=False, iterations=n) for n in (5, 6))
    before, after = (log_likelihood(COUNTS, model.doc_topic, model.topic_word) for model in (shorter, longer))
    assert before < longer.history[5, 0] < after < before + 0.01


def test_too_many_topics_do_not_overfit():
    counts, topic_word, doc_topic = planted(400, 1000, length=60)
    training, left_out = leave_out(counts)
    models = [
        fit_topics(training, "lda", 32),
        *(fit_topics(training, "plsa", 32, tempered=t) for t in (1, 0)),
    ]
    smoothed, tempered, plain = (perplexity(left_out, m.doc_topic, m.topic_word) for m in models)
    assert models[1].power < 1 == models[2].power
    assert tempered < plain / 2
    assert smoothed < 1.45 * perplexity(left_out, doc_topic, topic_word)


def test_lda_stops_before_it_overfits():
    training, left_out = leave_out(planted(1000, 2000, 20, 40, alpha=0.3)[0])
    models = [fit_topics(training, "lda", 20, tempered=tempered) for tempered in (True, False)]
    stopped, converged = (perplexity(left_out, model.doc_topic, model.topic_word) for model in models)
    assert stopped < 0.9 * converged


def test_lsa_is_the_truncated_svd():
    fitted, (left, values, right) = fit_topics(COUNTS, "lsa", 8), np.linalg.svd(COUNTS.toarray(), False)
    expected = left[:, :8] * values[:8] @ right[:8]
    np.testing.assert_allclose(fitted.doc_topic @ fitted.topic_word, expected, atol=1e-3)


@pytest.mark.parametrize("model", ["lda", "plsa", "lsa"])
def test_documents_are_folded_in_each_on_its_own(model):
    fitted = fit_topics(COUNTS[:500], model, 8)
    folded = fitted.fold_in(COUNTS)
    assert np.abs(folded[:500] - fitted.doc_topic).mean() < 0.005
    np.testing.assert_equal(fitted.fold_in(COUNTS[550:551]), folded[550:551])
    if model != "lsa":
        order, _ = matched(TOPIC_WORD, fitted.topic_word)
        assert np.abs(folded[500:, order] - DOC_TOPIC[500:]).mean() < 0.03
    with pytest.raises(UsageError, match="has 300 words"):
        fitted.fold_in(COUNTS[:, :10])


@pytest.mark.parametrize("model", ["lda", "plsa", "lsa"])
def test_a_seed_gives_one_model_on_any_workers(model, client, five_blocks):
    options = {"model": model, "topics": 8, "seed": 3, "iterations": 18 if model == "plsa" else 7}
    alone = fit_topics(COUNTS, workers=1, **options)
    assert_same(fit_topics(COUNTS, workers=3, **options), alone)
    assert_same(fit_topics(COUNTS, client=client, **options), alone)
    assert not np.array_equal(fit_topics(COUNTS, **options | {"seed": 4}).topic_word, alone.topic_word)


@pytest.mark.parametrize("model", METHODS)
def test_a_stopped_fit_goes_on_from_its_checkpoint(model, tmp_path, monkeypatch, five_blocks):
    def stop(seen):
        if len(seen) == 5:
            raise KeyboardInterrupt

    expected = fit_topics(COUNTS, model, 8)
    monkeypatch.setattr(checkpoints.Checkpoints, "due", lambda _: len(seen) in (2, 3))
    seen = watching(monkeypatch, model, stop)
    with pytest.raises(KeyboardInterrupt):
        fit_topics(COUNTS, model, 8, checkpoint=tmp_path)
    fit_topics(COUNTS * 2, model, 8, checkpoint=tmp_path)
    assert seen[5] == 0  # other counts start afresh
    before = len(seen)
    assert_same(fit_topics(COUNTS, model, 8, checkpoint=tmp_path), expected)
    assert seen[before] == 3
    assert not list(tmp_path.glob("work/*"))


@pytest.mark.parametrize("saved", [0, 2])
def test_a_lost_worker_changes_nothing(saved, monkeypatch, five_blocks):
    def lose_a_worker(seen):
        if len(seen) == 4:
            client.sync(client.cluster.workers.pop(min(client.cluster.workers)).close)

    options = {"model": "plsa", "topics": 8, "tempered": False, "iterations": 5}
    expected = fit_topics(COUNTS, **options)
    monkeypatch.setattr(checkpoints.Checkpoints, "due", lambda _: len(seen) == saved)
    seen = watching(monkeypatch, "plsa", lose_a_worker)
    with cluster() as client:
        assert_same(fit_topics(COUNTS, client=client, **options), expected)
    assert seen == [0, 1, 2, 3, *range(saved, 5)]


def test_any_form_of_the_same_counts_gives_the_same_model():
    counts = COUNTS[:100]
    expected = fit_topics(counts, topics=4)
    twice = np.repeat(counts.data / 2, 2), np.repeat(counts.indices, 2), counts.indptr * 2
    unsummed = sparse.csr_array(twice, counts.shape)
    forms = sparse.coo_matrix(counts), counts.tocsc().astype(np.uint8), counts.tolil(), counts.toarray()
    for form in *forms, unsummed:
        assert_same(fit_topics(form, topics=np.int64(4)), expected)
    assert unsummed.nnz == 2 * counts.nnz
    np.testing.assert_equal(unsummed.indices, np.repeat(counts.indices, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("topics", [1, 3, 40])
@pytest.mark.parametrize(
    "counts",
    [
        [[1]],
        [[0, 0, 0], [2, 0, 1], [0, 0, 0]],
        [[3, 1]] * 50,
        np.eye(20),
        np.pad(COUNTS[:40].toarray(), 5),
        COUNTS[:40] > 0,
        COUNTS[:40] * 1e-6,
        COUNTS[:40] * 1e7,
    ],
)
def test_odd_counts_give_distributions(model, topics, counts):
    counts = sparse.csr_array(counts)
    fitted = fit_topics(counts, model, topics, iterations=30)
    assert_distributions(fitted, counts.shape, topics)
    assert np.isfinite(fitted.history[:, 0]).all()


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (sparse.csr_array([[1, -2]]), {}, "negative, but one is -2"),
        (sparse.csr_array([[1, np.nan]]), {}, "NaN"),
        (sparse.csr_array([[1, np.inf]]), {}, "infinite"),
        (sparse.csr_array([[1e30]]), {}, "at most"),
        (sparse.csr_array([[1j]]), {}, "real numbers"),
        (sparse.csr_array((0, 5)), {}, "empty"),
        (sparse.csr_array((5, 0)), {}, "empty"),
        (sparse.csr_array([[1, 2]]) * 0, {}, "empty"),
        (["some text"], {}, "matrix"),
        (np.ones(3), {}, "matrix"),
        (COUNTS, {"model": "nmf"}, "lda, plsa, lsa"),
        (COUNTS, {"topics": 0}, "from 1 to"),
        (COUNTS, {"topics": 2.5}, "whole number"),
        (COUNTS, {"topics": 10**6}, "to 4,096"),
    ],
)
def test_wrong_input_is_named(counts, options, message):
    with pytest.raises(UsageError, match=message):
        fit_topics(counts, **options)
