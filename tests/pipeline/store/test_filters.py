import pyarrow as pa
import pytest

from framesift.pipeline.store.filters import matching_sources
from framesift.tasks.errors import UsageError


def matching(cells, *conditions):
    rows = pa.chunked_array(
        [[[("x", cell)] if cell else [] for cell in cells]], pa.map_(pa.string(), pa.string())
    )
    return [cell for cell, kept in zip(cells, matching_sources(rows, conditions), strict=True) if kept]


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (["949", "1950.0", "1e4", "", "unknown"], "x>=1950", ["1950.0", "1e4"]),
        (["1950.0", "1951"], "X = 1950", ["1950.0"]),
        (["1.1", "1.10"], "x=1.10", ["1.10"]),
        (["Cat", "cats", ""], "x='CAT'", ["Cat"]),
        (["Cat", "cats", ""], "x!=cat", ["cats", ""]),
        (["Cat", ""], "x=", [""]),
        (["Cafe\u0301\xa0Noir", "Cafe Noir"], "x=café noir", ["Cafe\u0301\xa0Noir"]),
        (["Rock and Roll", "Rock"], "x=Rock and Roll", ["Rock and Roll"]),
        (["a>1", "b"], "x~>", ["a>1"]),
        (["1", "2", "3"], "x>1 AND x<3", ["2"]),
        (["2024-03-31 10:00:00", "2024-04-01"], "x<=2024-03", ["2024-03-31 10:00:00"]),
        (["1949-12-31", "1950-01-01", "1951"], "x>=1950", ["1950-01-01", "1951"]),
    ],
)
def test_conditions(cells, condition, expected):
    assert matching(cells, condition) == expected


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("y>3", "It has: x"),
        ("cat", "Cannot read"),
        ("x=1 or x=2", "'and'"),
        ("x>01/01/2024", "a date like"),
        ("x>2024-01-01", "'01/02/2024' cannot be compared"),
    ],
)
def test_what_is_unclear_is_refused(condition, cause):
    with pytest.raises(UsageError, match=cause):
        matching(["01/02/2024"], condition)
