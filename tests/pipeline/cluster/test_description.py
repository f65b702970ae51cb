import pytest

from framesift.pipeline.cluster.description import Description, describe
from framesift.pipeline.cluster.launching import launch
from framesift.tasks.errors import UsageError

SLURM = {"kind": "slurm", "jobs": 2, "cores": 4, "memory": "8GB"}


def test_a_file_as_windows_saves_it(tmp_path):
    text = 'Kind = "SLURM"\r\njobs = 2\r\ncores = 4\r\nmemory = "8 GiB"\r\nlog-directory = "logs"\r\n'
    (tmp_path / "c.toml").write_text(text, encoding="utf-8-sig", newline="")
    assert describe(tmp_path / "c.toml") == Description("slurm", 2, 4, 8 << 30, {"log_directory": "logs"})


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ({"slurm": SLURM}, 'kind = "slurm", above any'),
        ({**SLURM, "kind": "yarn"}, "one of slurm, pbs"),
        ({**SLURM, "jobs": 0}, "jobs must be a whole number"),
        ({**SLURM, "cores": "4"}, "cores must be a whole number"),
        ({**SLURM, "memory": 8}, 'try "8GB", not 8'),
        ({**SLURM, "memory": "lots"}, "with its unit"),
        ({**SLURM, "waltime": "1:00:00"}, "no option 'waltime'; try walltime"),
        ({**SLURM, "partition": "long"}, "try .*queue"),
        ({**SLURM, "protocol": "tcp"}, "no option 'protocol'"),
        ({**SLURM, "job_script_prologue": "module load python"}, "must be a list"),
        ({**SLURM, "job_extra_directives": [1]}, "must be a list of texts"),
        ({**SLURM, "scheduler_options": {"dashboard_address": ":8787"}}, "not 'dashboard_address'"),
        ({**SLURM, "shared_temp_directory": "/a b"}, "without spaces"),
        ({**SLURM, "interface": "nothing0"}, "nothing0"),
        ({**SLURM, "kind": "htcondor"}, "how much disk"),
        ({**SLURM, "kind": "kubernetes"}, "image = "),
        ({**SLURM, "kind": "kubernetes", "image": "i", "queue": "long"}, "no option 'queue'"),
        ({**SLURM, "kind": "kubernetes", "image": "i", "pod": {"containers": []}}, "but containers"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(cluster, message, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match=message), launch(cluster):
        pass
    assert not list(tmp_path.rglob("tls.*"))
