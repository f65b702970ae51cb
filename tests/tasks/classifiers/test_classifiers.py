import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from framesift.tasks.classifiers import bayes, svm
from framesift.tasks.classifiers.confusion import confusion_picture
from framesift.tasks.classifiers.preparation import learn_preparation, prepared
from framesift.tasks.errors import UsageError


def histograms(classes, each, seed, words=30):
    """Counts of 60 words, drawn with chances that depend on the class."""
    labels = np.arange(classes * each) % classes
    chances = softmax(np.random.default_rng(0).normal(size=(classes, words)), axis=1)
    return np.random.default_rng(seed).multinomial(60, chances[labels]).astype(np.int8), labels


def test_the_svm_is_scikit_learns_on_the_intersection_kernel():
    (train, labels), (test, _) = histograms(3, 20, 1), histograms(3, 5, 2)
    kernel, across = (np.minimum(rows[:, None], train).sum(axis=2) / 60 for rows in (train, test))
    machine = OneVsRestClassifier(SVC(C=10 / (1 - kernel.mean()), kernel="precomputed")).fit(kernel, labels)
    found = svm.margins(svm.fit_svm(csr_array(train), labels), csr_array(test))
    np.testing.assert_allclose(found, machine.decision_function(across), atol=5e-3)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("classes", "each"), [(2, 150), (100, 6)])
@pytest.mark.parametrize("large", [False, True])
def test_both_solvers_learn_few_classes_and_many(monkeypatch, form, classes, each, large):
    if large:
        monkeypatch.setattr(svm, "EXACT_LIMIT", 100)
        monkeypatch.setattr(svm, "LANDMARKS", 40)
        monkeypatch.delattr(svm, "_solve_exactly")
    (train, labels), (test, truth) = histograms(classes, each, 1, 100), histograms(classes, 3, 2, 100)
    margins = svm.margins(svm.fit_svm(form(train), labels), form(test))
    assert margins.shape == (len(truth), classes)
    assert np.mean(margins.argmax(axis=1) == truth) > 0.9


def test_naive_bayes_is_scikit_learns():
    (train, labels), (test, truth) = histograms(4, 20, 1), histograms(4, 5, 2)
    expected = GaussianNB(var_smoothing=1e-2).fit(train.astype(float), labels).predict_proba(test)
    np.testing.assert_allclose(
        bayes.naive_probabilities(bayes.fit_naive(train, labels), test), expected, atol=1e-3
    )
    counted = bayes.naive_probabilities(bayes.fit_naive(csr_array(train), labels), csr_array(test))
    np.testing.assert_array_equal(counted.argmax(axis=1), truth)


def test_gaussian_bayes_tells_classes_that_differ_only_in_covariance():
    labels = np.arange(1000) % 2
    along, across = np.random.default_rng(0).normal(size=(2, 1000)) * [[1], [0.02]]
    vectors = np.column_stack([along, along * (2 * labels - 1) + across])
    model = bayes.fit_gaussian(vectors[:800], labels[:800])
    assert np.mean(bayes.gaussian_probabilities(model, vectors[800:]).argmax(axis=1) == labels[800:]) > 0.93
    with pytest.raises(UsageError, match="Whiten"):
        bayes.fit_gaussian(np.zeros((2, 1025)), labels[:2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limit", [0, 100])
@pytest.mark.parametrize("rows", [np.eye(2, 5), np.ones((2, 2000))], ids=["one each", "all the same"])
def test_degenerate_training_sets_give_finite_scores(monkeypatch, rows, limit):
    monkeypatch.setattr(svm, "EXACT_LIMIT", limit)
    labels = np.arange(2)
    vectors = prepared(rows, learn_preparation(rows, "whiten", 64))
    for scores in (
        svm.margins(svm.fit_svm(vectors, labels), vectors),
        svm.margins(svm.fit_svm(csr_array(rows), labels), csr_array(rows)),
        bayes.naive_probabilities(bayes.fit_naive(vectors, labels), vectors),
        bayes.gaussian_probabilities(bayes.fit_gaussian(vectors, labels), vectors),
    ):
        assert np.isfinite(scores).all()
        assert rows.all() or scores.argmax(axis=1).tolist() == [0, 1]


def test_preparations():
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=(200, 4)) @ random.normal(size=(4, 4)) + 5, np.ones(200)])
    centred, standard, white = (
        prepared(rows, learn_preparation(rows, kind, 64)) for kind in ("centre", "standardise", "whiten")
    )
    np.testing.assert_allclose(centred, rows - rows.mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(standard.std(axis=0), [1, 1, 1, 1, 0], atol=1e-4)
    np.testing.assert_allclose(np.cov(white.T), np.eye(4), atol=1e-2)


def test_the_confusion_matrix_shows_any_name_as_text():
    names = ["$\\frac{$", "<b>", "x" * 300]
    right, wrong = (
        np.asarray(confusion_picture(names, given).convert("L")) for given in (names, names[::-1])
    )
    rows, columns = np.nonzero(right < 60)
    assert len(rows) > 0.03 * right.size
    assert np.corrcoef(rows, columns)[0, 1] > np.corrcoef(*np.nonzero(wrong < 60))[0, 1] + 0.5  # the diagonal
