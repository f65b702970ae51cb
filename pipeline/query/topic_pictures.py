"""Draw topics for people to look at, and how their fit went."""

from collections.abc import Sequence
from io import BytesIO
from itertools import chain, islice, zip_longest

import numpy as np
from PIL import Image, ImageDraw

from framesift.pipeline.query.encoding import WordPatches, word_patches
from framesift.pipeline.query.sheet import keyframe_caption
from framesift.pipeline.query.topics import Topic, Topics
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import UsageError
from framesift.tasks.media.contact_sheet import contact_sheet, picture_of

_KEYFRAMES, _WORDS = 12, 12
_ACROSS, _DOWN, _PATCH = 4, 2, 64  # a word's patches, and the pixels of each
_HEADING = 34  # pixels


def draw_topic(topics: Topics, topic: Topic) -> Image.Image:
    """The keyframes that have most of a topic, and under them its top words, cut from those keyframes."""
    snapshot, keyframes = topics.snapshot, topic.keyframes[:_KEYFRAMES].tolist()
    places = [snapshot.locate(keyframe) for keyframe in keyframes]
    thumbnails = [segment.thumbnail(number) for segment, number in places]
    captions = [keyframe_caption(snapshot.keyframe(*place)) for place in places]
    parts = {f"Topic {topic.number}: {topic.share:.1%} of the corpus": contact_sheet(thumbnails, captions)}

    pictures = [Image.open(BytesIO(thumbnail)) for thumbnail in thumbnails]
    features = [word_patches(snapshot, keyframe) for keyframe in keyframes]
    present = set(np.concatenate([own.words for own in features]).tolist())
    if words := list(islice(filter(present.__contains__, topics.top_words(topic.number)), _WORDS)):
        tiles = [_patches(word, pictures, features) for word in words]
        parts["Its top words"] = contact_sheet(tiles, [f"word {word}" for word in words])

    width, height = max(part.width for part in parts.values()), sum(part.height for part in parts.values())
    sheet, y = Image.new("RGB", (width, height + _HEADING * len(parts))), 0
    for heading, part in parts.items():
        ImageDraw.Draw(sheet).text((6, y + 8), heading, "white", font_size=18)
        sheet.paste(part, (0, y + _HEADING))
        y += _HEADING + part.height
    return sheet


def draw_convergence(snapshot: Snapshot) -> Image.Image:
    """LDA's bound, or pLSA's likelihoods and power, by iteration."""
    from matplotlib.figure import Figure

    analysis = snapshot.analysis("topics")
    if (kind := analysis.settings["model"]) == "lsa":
        raise UsageError("LSA has no EM, and so no convergence to plot.")
    objective, held_out, power = analysis.model["history"].T
    iterations = np.arange(1, len(objective) + 1)
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    title = f"{'LDA' if kind == 'lda' else 'pLSA'} with {analysis.settings['topics']} topics"
    axes.set(title=title, xlabel="iteration", ylabel="nats a word")
    axes.locator_params("x", integer=True)
    axes.plot(iterations, objective, ".-", label="variational bound" if kind == "lda" else "log-likelihood")
    if np.isfinite(held_out).any():
        axes.plot(iterations, held_out, ".-", label="log-likelihood of held-out words")
        right = axes.twinx()
        right.set(ylabel="power β", ylim=(0, 1.02))
        right.step(iterations, power, ":", color="grey", where="mid", label="power β")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return picture_of(figure)


def _patches(word: int, pictures: Sequence[Image.Image], features: Sequence[WordPatches]) -> bytes:
    """A word's patches as one tile: each picture's clearest, then each one's next, and so on."""
    each = [_clearest_first(word, *pair) for pair in zip(pictures, features, strict=True)]
    patches = filter(None, chain.from_iterable(zip_longest(*each)))
    tile = Image.new("RGB", (_ACROSS * _PATCH, _DOWN * _PATCH))
    for place, patch in enumerate(islice(patches, _ACROSS * _DOWN)):
        corner = place % _ACROSS * _PATCH, place // _ACROSS * _PATCH
        tile.paste(patch.resize((_PATCH - 2, _PATCH - 2), Image.Resampling.BICUBIC), corner)
    encoded = BytesIO()
    tile.save(encoded, "BMP")
    return encoded.getvalue()


def _clearest_first(word: int, picture: Image.Image, features: WordPatches) -> list[Image.Image]:
    own = features.words == word
    centres, halves = features.centres[own] * picture.size, features.extents[own] * picture.size / 2
    boxes = np.hstack(
        [np.maximum(np.floor(centres - halves), 0), np.minimum(np.ceil(centres + halves), picture.size)]
    )
    return sorted(map(picture.crop, boxes.tolist()), key=lambda patch: -np.asarray(patch.convert("L")).std())
