import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from framesift.pipeline.stages.listing import catalogue_paths, list_sources
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import write_photo

CLEAN = 'path,label,number\nsub/é.jpg,"a, b; c",007\nb.jpg,,2\n'


def expected(archive):
    return [
        (str(archive / "sub/é.jpg"), (("label", "a, b; c"), ("number", "007"))),
        (str(archive / "b.jpg"), (("number", "2"),)),
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("path", "Path"),
        'Holdings, 2024;;\n;;\nlabel; PATH ;number\n\n"a, b; c";sub\\é.jpg;007\n;;\n;./b.jpg;2',
        "path\tlabel\tnumber\t\nsub/é.jpg\ta, b; c\t007\t\nb.jpg\t\t2\t\n",
    ],
)
def test_a_catalogue_as_spreadsheets_save_it(archive, text):
    write_photo(archive / "sub/é.jpg", 0)
    (archive / "list.csv").write_bytes(text.encode())
    assert list(catalogue_paths(str(archive / "list.csv"))) == expected(archive)


def test_a_name_may_hold_a_line_break(archive):
    (archive / "list.csv").write_text('path,"year\ntaken"\na.jpg,1950\n')
    rows = [(str(archive / "a.jpg"), (("year\ntaken", "1950"),))]
    assert list(catalogue_paths(str(archive / "list.csv"))) == rows


@pytest.mark.parametrize("name", ["list.txt", "list.xlsx", "list.parquet/part.0.parquet"])
def test_a_catalogue_in_another_form_is_not_passed_over_in_silence(archive, name, caplog):
    (archive / name).parent.mkdir(exist_ok=True)
    (archive / name).write_bytes(CLEAN.encode("utf-16"))
    given = str(archive / name.partition("/")[0])
    list_sources([given, str(write_photo(archive / "a.jpg", 0))])
    assert not caplog.text
    list_sources([given])
    assert "not read as a catalogue" in caplog.text


def test_parquet(archive):
    table = pa.table({"path": ["sub/é.jpg", "b.jpg"], "label": ["a, b; c", None], "number": ["007", "2"]})
    pq.write_table(table, archive / "list.parquet")
    assert list(catalogue_paths(str(archive / "list.parquet"))) == expected(archive)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,label\na.jpg,x\n", "no column named 'path'"),
        (b"path,label,Label\na.jpg,x,y\n", "two columns named 'label'"),
        (b"path,label\na,b.jpg,x\n", "more cells than the header"),
        (b'path,label\na.jpg,"x\nb.jpg,y\n', "end of data"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.replace(",", "\t").encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_catalogue_is_refused_with_the_cause(archive, content, cause):
    (archive / "list.csv").write_bytes(content)
    with pytest.raises(FramesiftError, match=cause):
        list(catalogue_paths(str(archive / "list.csv")))
