"""Turn pictures into the rows that classifiers learn from. Vocabularies come from the training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from framesift.pipeline.stages.analyses.encoding import SAMPLED_A_WORD, learn_centres, sample_descriptors
from framesift.pipeline.stages.classifying.examples import Examples
from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.classifiers.vectors import Arrays, Rows, stack
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.encoding.settings import EncodingSettings

Over = Literal["residuals", "pyramids", "words", "topics", "pixels"]

_PIXELS = 256 * 256  # every picture is brought to this size, so that patches mean the same in all
_SAMPLED_PICTURES = 320


@dataclass(frozen=True)
class Features:
    """One kind of row. Those over pyramids, words and topics are sparse histograms."""

    over: Over
    encoding: EncodingSettings
    topics: int

    def learn(self, examples: Examples) -> tuple[Arrays, Rows, Int64s]:
        """What `rows` needs, and the rows and labels of the training pictures."""
        model = {} if self.over == "pixels" else self._learn_vocabulary(examples)
        each, labels, _ = examples.describe_batches(partial(self._each_row, model), "Describing")
        rows = stack(each)
        if self.over == "topics":
            from framesift.pipeline.stages.analyses.topic_fitting import fit_topics

            runner = examples.runner
            client, workers = (runner.dask_client(), None) if runner.remote else (None, runner.workers)
            model = {
                **model,
                **fit_topics(rows, "plsa", self.topics, client=client, workers=workers).arrays(),
            }
            rows = _fold_in(model, rows)
        return model, rows, labels

    def rows(self, model: Arrays, pictures: Sequence[UInt8s]) -> Rows:
        rows = self._encode(model, pictures)
        return _fold_in(model, rows) if self.over == "topics" else rows

    @property
    def _grid(self) -> Grid:
        return Grid(self.encoding.step, self.encoding.scales, _PIXELS)

    def _learn_vocabulary(self, examples: Examples) -> Arrays:
        count = min(len(examples.examples), _SAMPLED_PICTURES)
        each = -(-SAMPLED_A_WORD * self.encoding.words // count)
        job = partial(sample_descriptors, grid=self._grid, count=each)
        sample = np.concatenate(examples.describe(job, "Sampling", _SAMPLED_PICTURES).results)
        stride = -(-len(sample) // (each * count))  # above 1 if files have several pages
        return examples.runner.call(self._vocabulary, np.ascontiguousarray(sample[::stride]))

    def _vocabulary(self, sample: UInt8s) -> Arrays:
        from framesift.tasks.encoding.residuals import learn_mixture

        if self.over == "residuals":
            return learn_mixture(sample)._asdict()
        return {"centres": learn_centres(sample, self.encoding.words)}

    def _each_row(self, model: Arrays, pictures: Sequence[UInt8s]) -> list[Rows]:
        rows = self._encode(model, pictures)
        return [rows[row : row + 1] for row in range(len(pictures))]

    def _encode(self, model: Arrays, pictures: Sequence[UInt8s]) -> Rows:
        from framesift.tasks.encoding.pictures import small_pixels

        if self.over == "pixels":
            return np.array(list(map(small_pixels, pictures)))
        from framesift.tasks.encoding.dense import dense_sift  # loads Numba
        from framesift.tasks.encoding.pyramid import encode_pictures
        from framesift.tasks.encoding.residuals import Mixture, Pooler
        from framesift.tasks.encoding.words import dense_words

        if self.over == "residuals":
            pooler = Pooler(Mixture(*(model[name] for name in Mixture._fields)))
            return np.array([pooler.vector(dense_sift(grey, self._grid)) for grey in pictures])
        counts, pyramids = encode_pictures(dense_words(pictures, self._grid, model["centres"]), self.encoding)
        return pyramids if self.over == "pyramids" else counts


def _fold_in(model: Arrays, counts: Rows) -> Rows:
    from scipy.sparse import csr_array

    from framesift.tasks.topics.model import TopicModel

    return csr_array(TopicModel.from_arrays("plsa", model).fold_in(counts))
