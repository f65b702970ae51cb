import json

import pytest

from framesift.pipeline import add, build
from framesift.pipeline.cli.report import report as show
from framesift.pipeline.store import reports
from framesift.pipeline.store.places import folder_at
from framesift.tasks.errors import FramesiftError
from tests.pipeline.archives import give_fault, write_photos


def test_each_run_is_reported_however_it_ends(archive, index, client, capsys):
    photos = write_photos(archive, range(5))
    give_fault(photos[1], "kill", times=1)
    build(archive, index, client)
    show(str(index), format="json")
    report = json.loads(capsys.readouterr().out)
    stages = {stage["stage"]: stage for stage in report["stages"]}
    assert (report["command"], report["outcome"], report["retries"]) == ("build", "done", 1)
    assert [stages["Sampling"][name] for name in ("done", "unit", "retries")] == [5, "pictures", 1]
    assert stages["Sampling"]["per_second"] == pytest.approx(5 / stages["Sampling"]["seconds"], rel=0.05)
    assert stages["Vocabulary"]["jobs"] > 5 and stages["Sampling"]["cpu_seconds"] > 0
    assert sum(stage["seconds"] for stage in stages.values()) == pytest.approx(report["seconds"], abs=0.1)
    assert sum(worker["jobs"] for worker in report["workers"]) == report["jobs"]
    assert 5e7 < report["sandbox_memory"] < 2e9 and report["driver_memory"] > 5e7

    give_fault(write_photos(archive, range(5, 10))[1], "unreachable")
    with pytest.raises(FramesiftError):
        add(index, archive, client)
    failed = reports.read_reports(folder_at(index))[-1]
    assert (failed["command"], failed["outcome"], failed["ended_in"]) == ("add", "failed", "Indexing")
    assert failed["retries"] == 3 and str(archive) not in json.dumps(failed)
    show(str(index))
    assert "Indexing" in capsys.readouterr().out
    show(str(index), every=True, format="csv")
    assert [line.split(",")[0] for line in capsys.readouterr().out.splitlines()] == [
        "command",
        "build",
        "add",
    ]


def test_only_the_latest_are_kept_and_a_torn_one_is_passed_over(index):
    folder = folder_at(index)
    folder.write("reports/notes.txt", [b"mine"])
    for number in range(reports.KEPT + 2):
        reports.write_report(folder, {"number": number})
    max((index / "reports").glob("*.json")).write_text("{")
    assert [report["number"] for report in reports.read_reports(folder)] == list(range(2, reports.KEPT + 1))
    assert (index / "reports" / "notes.txt").exists()
