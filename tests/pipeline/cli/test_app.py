import subprocess
import sys

import pytest

from tests.pipeline.store.test_format import INDEX

REPORT = """
import atexit, sys
atexit.register(lambda: print("Loaded:", *{"dask", "distributed", "numba", "numpy"} & set(sys.modules)))
from framesift.pipeline.cli import main
main()
"""


@pytest.mark.parametrize("arguments", [["--help"], ["build", "--help"], ["info", INDEX]])
def test_small_commands_load_no_large_library(arguments):
    printed = subprocess.check_output([sys.executable, "-c", REPORT, *arguments], text=True)
    assert printed.splitlines()[-1] == "Loaded:"
