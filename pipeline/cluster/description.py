"""The description of a cluster to launch: a TOML file, or a mapping with the same keys."""

import difflib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from dask.utils import parse_bytes

from framesift.pipeline.settings import read_settings
from framesift.tasks.errors import UsageError

BATCH_SYSTEMS = "slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor"
KINDS = (*BATCH_SYSTEMS, "kubernetes")

_REQUIRED = {"kind": '"slurm"', "jobs": "4", "cores": "8", "memory": '"16GB"'}  # each with an example
_MOST_JOBS = 10_000
_LEAST_MEMORY = 250_000_000  # for each core; a sandbox needs that much before it opens a picture
_SPELLINGS: dict[type, str] = {
    str: "text in quotes",
    list: 'a list of texts, such as ["a", "b"]',
    dict: "a table",
}


@dataclass(frozen=True)
class Description:
    """Each job is one worker: a batch job, or a pod."""

    kind: str
    jobs: int
    cores: int  # of each job
    memory: int  # bytes, of each job
    options: dict[str, Any]  # the rest, which depends on the kind

    def check_options(self, known: Collection[str], types: Mapping[str, type]) -> None:
        """Refuse an option that isn't known, or not of its type if it has one."""
        for name, value in self.options.items():
            if name not in known:
                near = difflib.get_close_matches(name, [*known, *_REQUIRED], n=1) or sorted(known)
                raise UsageError(f"A {self.kind} cluster has no option {name!r}; try {', '.join(near)}.")
            wanted = types.get(name, object)
            mixed = wanted is list and isinstance(value, list) and set(map(type, value)) - {str}
            if mixed or not isinstance(value, wanted):
                raise UsageError(f"The cluster's {name} must be {_SPELLINGS[wanted]}.")


def describe(given: str | os.PathLike[str] | Mapping[str, Any]) -> Description:
    """Read the keys that every kind of cluster has."""
    table = dict(given) if isinstance(given, Mapping) else read_settings(os.path.expanduser(given))
    for name, example in _REQUIRED.items():
        if name not in table:
            raise UsageError(f"The cluster needs a line such as {name} = {example}, above any [table].")
    kind, jobs, cores, memory = map(table.pop, _REQUIRED)
    if str(kind).strip().lower() not in KINDS:
        raise UsageError(f"The cluster's kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    for name, count in (("jobs", jobs), ("cores", cores)):
        if type(count) is not int or not 1 <= count <= _MOST_JOBS:
            raise UsageError(
                f"The cluster's {name} must be a whole number from 1 to {_MOST_JOBS:,}, not {count!r}."
            )
    return Description(kind.strip().lower(), jobs, cores, _bytes(memory, cores), table)


def _bytes(memory: object, cores: int) -> int:
    try:
        count = parse_bytes(str(memory))
    except ValueError:
        count = 0
    if count < cores * _LEAST_MEMORY:
        raise UsageError(
            f"The cluster's memory is that of a whole job, with its unit, and {_LEAST_MEMORY // 10**6}MB "
            f'a core at least. For {cores} cores try "{2 * cores}GB", not {memory!r}.'
        )
    return count
