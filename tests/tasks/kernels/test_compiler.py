import os
import subprocess
import sys

CALLER = """
from framesift.tasks.kernels.compiler import kernel
from callee import number

@kernel
def ask():
    return number()

print(ask(), sum(ask.stats.cache_hits.values()))
"""
CALLEE = "from framesift.tasks.kernels.compiler import routine\n@routine\ndef number():\n    return {}\n"
COUNT = """
import numpy as np
from framesift.tasks.vocabulary.mirror import with_mirrors
print(len(with_mirrors(np.zeros((2, 128), np.uint8))))
"""


def python(cache, *arguments):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run([sys.executable, "-B", *arguments], env=environment, capture_output=True, text=True)


def test_a_kernel_is_cached_until_a_callee_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    printed = []
    for number in 1, 1, 2:
        (tmp_path / "callee.py").write_text(CALLEE.format(number))
        printed.append(python(tmp_path / "cache", tmp_path / "caller.py").stdout.split())
    assert printed == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    first, second = python(tmp_path, "-c", COUNT), python(tmp_path, "-c", COUNT)
    assert first.stderr.count("Compiling kernels") == 1
    assert (second.stdout, second.stderr) == ("4\n", "")


def test_a_cached_kernel_runs_without_the_compiler(tmp_path):
    probe = COUNT + "import sys; print('numba.np.linalg' in sys.modules)"
    assert [python(tmp_path, "-c", probe).stdout.split() for _ in range(2)] == [["4", "True"], ["4", "False"]]


def test_kernels_run_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert python(tmp_path / "file" / "cache", "-c", COUNT).stdout == "4\n"
