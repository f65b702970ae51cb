import shutil
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.util import run_sync

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(path.name for path in FOLDER.glob("*.ipynb"))
# What must hold in each notebook's kernel once it has run.
CLAIMS = {
    "cluster.ipynb": "{hit.start for hit in hits if hit.verified} == {2, 6}",
    "map.ipynb": "embedding['trustworthiness'] > 0.75 and sum(clusters['sizes']) == 80",
    "search.ipynb": "{hit.start for hit in shots} == {2, 6} and sum(hit.verified for hit in again) > 1",
    "topics.ipynb": "len(found.listed) == 6 and result['accuracy'] > 0.7",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all, so that libraries are imported once, and later notebooks find the tiles' index built."""
    folder = tmp_path_factory.mktemp("notebooks")
    shutil.copy(FOLDER / "tiles.py", folder)
    manager = AsyncKernelManager()
    run_sync(manager.start_kernel)(cwd=folder)
    yield manager
    run_sync(manager.shutdown_kernel)()


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_is_stored_without_outputs(name):
    cells = nbformat.read(FOLDER / name, 4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_runs_and_shows_a_picture(name, kernel):
    notebook = nbformat.read(FOLDER / name, 4)
    # As on one core: starting more sandboxes would cost more than these few pictures do.
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import dask.system; dask.system.CPU_COUNT = 1"))
    notebook.cells.append(nbformat.v4.new_code_cell(f"assert {CLAIMS[name]}"))
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))  # no name comes from another notebook
    client = NotebookClient(notebook, kernel, timeout=600)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data or "data:image/" in data.get("text/html", "") for data in shown)
