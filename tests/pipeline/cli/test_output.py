import csv
import io
import json
import os

from framesift.pipeline.cli.output import print_rows

NAMES = ["=1+1", "[bold]<b>x", "\x1b[2Jwiped\n", os.fsdecode(b"caf\xe9"), "-5", "@a"]
ROWS = [{"source": name, "time": 3723.46, "page": None, "score": -0.5} for name in NAMES]


def printed(capsys, format):
    print_rows(ROWS, list(ROWS[0]), format)
    return capsys.readouterr().out


def test_json_is_exact(capsys):
    assert json.loads(printed(capsys, "json")) == ROWS


def test_csv_holds_no_formula(capsys):
    rows = list(csv.DictReader(io.StringIO(printed(capsys, "csv"))))
    assert [row["source"] for row in rows] == [
        "'=1+1",
        "[bold]<b>x",
        r"\x1b[2Jwiped\n",
        r"caf\xe9",
        "-5",
        "'@a",
    ]
    assert rows[0] == {"source": "'=1+1", "time": "3723.46", "page": "", "score": "-0.5"}


def test_a_table_shows_text_as_text_and_times_as_a_clock(capsys):
    lines = [line.split() for line in printed(capsys, "table").splitlines()]
    assert lines[0] == ["source", "time", "score"]
    assert [line[0] for line in lines[1:4]] == ["=1+1", "[bold]<b>x", r"\x1b[2Jwiped\n"]
    assert lines[1][1] == "1:02:03.5"
