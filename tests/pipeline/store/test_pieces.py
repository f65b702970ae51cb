import numpy as np
import pytest
import zarr

from framesift.pipeline.store.folder import WORK, DamagedIndexError
from framesift.pipeline.store.pieces import PieceReader, PieceWriter
from framesift.pipeline.store.places import folder_at

ARRAYS = {
    "matrix": np.arange(40_000, dtype=np.uint64).reshape(-1, 2),
    "strided": np.arange(10, dtype=np.float32)[::3],
    "zeros": np.zeros(5, np.int8),
    "empty": np.empty((0, 128), np.uint8),
}


def write(folder, parent):
    writer = PieceWriter(folder, parent)
    writer.arrays("group", ARRAYS)
    return writer.finish()


@pytest.mark.parametrize("parent", ["segments", WORK])
def test_arrays_come_back_aligned_and_outlive_their_files(tmp_path, parent):
    folder = folder_at(tmp_path)
    reader = PieceReader(folder, write(folder, parent))
    folder.delete(parent)
    assert not folder.names()
    for name, array in reader.check().arrays("group").items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.aligned


def test_zarr_reads_them(tmp_path):
    piece = write(folder_at(tmp_path), "segments")
    group = zarr.open_group(tmp_path / piece.name / "group.zarr", mode="r")
    assert set(group) == set(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(group[name][:], array, strict=True)


@pytest.mark.parametrize("damage", [None, lambda data: data[:-8], lambda data: b"x" + data[1:]])
def test_a_missing_short_or_altered_file_is_named(tmp_path, damage):
    piece = write(folder_at(tmp_path), "segments")
    chunk = tmp_path / piece.name / "group.zarr/matrix/c.0.0"
    chunk.write_bytes(damage(chunk.read_bytes())) if damage else chunk.unlink()
    with pytest.raises(DamagedIndexError, match=str(chunk)):
        PieceReader(folder_at(tmp_path), piece).check()
