"""Draw a confusion matrix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image

from framesift.tasks.media.contact_sheet import picture_of

_NAMED, _NUMBERED = 120, 25  # the most classes for which names, and counts, can be read
_LONGEST_NAME = 24


def confusion_picture(truth: Sequence[str], predicted: Sequence[str]) -> Image.Image:
    """A row for each true class, shaded by the share of it that got each label."""
    from matplotlib.figure import Figure

    rows = sorted(set(truth))
    columns = rows + sorted(set(predicted) - set(rows))
    pairs = Counter(zip(truth, predicted, strict=True))
    counts = np.array([[pairs[row, column] for column in columns] for row in rows])
    shares = counts / counts.sum(axis=1, keepdims=True)
    side = min(4 + 0.3 * len(columns), 20)
    figure = Figure((side, side), dpi=100, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Predicted", ylabel="True", title=f"Accuracy {np.trace(counts) / len(truth):.1%}")
    if len(columns) <= _NAMED:
        names = [name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in columns]
        axes.set_xticks(range(len(columns)), names, rotation=90, parse_math=False)
        axes.set_yticks(range(len(rows)), names[: len(rows)], parse_math=False)
    for row, column in np.argwhere(counts).tolist() if len(columns) <= _NUMBERED else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=9)
    return picture_of(figure)
