import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import sparse

from framesift.pipeline import (
    add,
    build,
    classify,
    cluster_keyframes,
    compact,
    embed,
    fit_clusters,
    fit_embedding,
    remove,
    verify,
)
from framesift.pipeline.query.map import Map
from framesift.pipeline.query.map_clusters import draw_clusters, draw_overview
from framesift.pipeline.stages.analyses import vectors as embedding_vectors
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import UsageError
from framesift.tasks.maps.settings import ClusterMethod, EmbeddingMethod
from tests.samples import textured


def write_view(path, scene, number):
    """Views of one scene differ by a small mark."""
    path.parent.mkdir(parents=True, exist_ok=True)
    view = Image.fromarray(textured(scene, 160, 120))
    view.paste("white", (12 * number, 50, 12 * number + 8, 58))
    view.save(path)
    return path


def by_name(index, analysis, field):
    snapshot = Snapshot.open(index)
    names = [
        snapshot.keyframe(*snapshot.locate(number)).source.rpartition("/")[2] for number in snapshot.live
    ]
    return dict(zip(names, snapshot.rows(analysis, field).tolist(), strict=True))


@pytest.fixture(scope="module")
def built(client, tmp_path_factory):
    """Three scenes in folders, with six, five and four views, and a catalogue that labels some."""
    root = tmp_path_factory.mktemp("scenes")
    lines = ["path,Kind"]
    for scene in range(3):
        for number in range(6 - scene):
            path = write_view(root / f"scene{scene}" / f"{scene}-{number}.png", scene, number)
            lines.append(f"{path},{'' if scene else 'ab'[number % 2]}")
    (root / "catalogue.csv").write_text("\n".join(lines))
    build(root / "catalogue.csv", root / "scenes.idx", client, settings={"words": 64})
    embed(root / "scenes.idx", client)
    return root / "scenes.idx"


@pytest.fixture
def scenes(built, index):
    return shutil.copytree(built, index)


@pytest.mark.parametrize("over", ["words", "pyramids", "pixels"])
def test_each_kind_of_vector_tells_scenes_apart(client, scenes, over):
    assert embed(scenes, client, over=over)["trustworthiness"] > 0.7  # chance gives 0.5
    summary = cluster_keyframes(scenes, client, over=over, k=np.int64(3))
    assert (summary["sizes"], summary["purity"], summary["labels"]) == ([6, 5, 4], 1, "folders")


def test_purity_is_by_the_keyframes_that_a_column_labels(client, scenes):
    summary = cluster_keyframes(scenes, client, k=3, label="kind")
    assert (summary["purity"], summary["labels"]) == (0.5, "column Kind")
    with pytest.raises(UsageError, match="It has: Kind"):
        cluster_keyframes(scenes, client, label="genre")


def test_added_keyframes_are_placed_by_the_stored_models(client, scenes, archive):
    embed(scenes, client, method="isomap", neighbours=4)
    cluster_keyframes(scenes, client, method="agglomerative", k=3)
    before = by_name(scenes, "embedding", "coordinates")
    add(scenes, write_view(archive / "copy.png", 1, 2), client)
    after = by_name(scenes, "embedding", "coordinates")
    assert after.pop("copy.png") == pytest.approx(before["1-2.png"], abs=1e-3)
    assert after == before
    assert by_name(scenes, "clusters", "cluster")["copy.png"] == [1]
    assert verify(scenes) == []


def test_vectors_that_are_read_in_each_pass_give_the_same(client, scenes, monkeypatch):
    held = by_name(scenes, "embedding", "coordinates")
    monkeypatch.setattr(embedding_vectors, "_MOST_HELD", 0)
    embed(scenes, client, sample=2999)
    assert by_name(scenes, "embedding", "coordinates") == held


def test_the_map_shows_each_keyframe_once_and_forgets_removed_ones(client, scenes, built):
    whole = Map(Snapshot.open(scenes))
    assert [tile.count for tile in whole.tiles(1, 1)] == [15]
    right = [tile._replace(column=tile.column - 4) for tile in whole.tiles(8, 8) if tile.column >= 4]
    assert right and whole.tiles(4, 8, (0.5, 0, 1, 1)) == right
    lit = np.asarray(whole.draw()).reshape(8, 256, 8, -1).any(axis=(1, 3))
    assert np.argwhere(lit).tolist() == [[tile.row, tile.column] for tile in whole.tiles(8, 8)]

    remove(scenes, built.parent / "scene0", client)
    assert sum(tile.count for tile in Map(Snapshot.open(scenes)).tiles(9, 5)) == 9
    remove(scenes, built.parent, client)
    assert Map(Snapshot.open(scenes)).tiles(9, 5) == []


def test_compact_leaves_no_centre_that_shows_a_removed_picture(client, scenes, built):
    cluster_keyframes(scenes, client, over="pixels", k=3)
    removed = Snapshot.open(scenes).analysis("clusters").model["columns"][:, :1]
    remove(scenes, built.parent / "scene0", client)
    compact(scenes, client)
    centres = Snapshot.open(scenes).analysis("clusters").model["columns"]
    assert np.abs(centres - removed).mean(axis=0).min() > 0.05


def test_compact_deletes_a_classifier_only_if_it_shows_a_removed_picture(client, scenes, built, archive):
    add(scenes, write_view(archive / "other.png", 1, 9), client)
    classify(built.parent / "scene*" / "*.png", scenes, client, method="eigenfaces", components=np.int64(5))
    for removed, stays in (archive, True), (built.parent / "scene0" / "0-0.png", False):
        remove(scenes, removed, client)
        compact(scenes, client)
        assert ("labels" in Snapshot.open(scenes).analyses) == stays


def test_each_cluster_has_a_sheet_of_its_own_keyframes(client, scenes):
    cluster_keyframes(scenes, client, k=3)
    snapshot = Snapshot.open(scenes)
    sheets = dict(draw_clusters(snapshot))
    assert [sheet.width // 176 for sheet in sheets.values()] == [6, 5, 4]
    for scene, sheet in sheets.items():
        for tile in (
            np.asarray(sheet)[6:126, 6:166],
            np.asarray(draw_overview(snapshot))[6:126, 6 + 176 * scene :][:, :160],
        ):
            assert tile.mean(axis=(0, 1)) == pytest.approx(textured(scene, 160, 120).mean(axis=(0, 1)), abs=3)


@pytest.mark.parametrize("blanks", [0, 2])
def test_identical_and_blank_pictures_are_handled(client, archive, index, blanks):
    for number in range(3):
        write_view(archive / f"{number}.png", 0, 0)
    for number in range(blanks):
        Image.new("L", (40, 30), 200 * number).save(archive / f"blank{number}.png")
    build(archive, index, client, settings={"words": 64})
    for method in EmbeddingMethod.__args__[:3]:
        embed(index, client, method=method)
        assert sorted(tile.count for tile in Map(Snapshot.open(index)).tiles(4, 4)) == [2, 3][not blanks :]
    for method in ClusterMethod.__args__[:2]:
        summary = cluster_keyframes(index, client, method=method, k=4)
        assert sorted(summary["sizes"]) == [2, 3][not blanks :]
        assert (summary["distortion"], summary["purity"]) == (pytest.approx(0, abs=1e-5), None)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_arrays_give_the_same_on_any_workers(client, monkeypatch, layout):
    monkeypatch.setattr(embedding_vectors, "BLOCK", 100)
    random = np.random.default_rng(0)
    rows = layout(random.poisson(random.gamma(1, 2, (4, 30))[np.arange(450) % 4]))
    settings = {"distance": "hellinger", "sample": 50, "seed": 7}
    places = [{"workers": 1}, {"workers": 3}, {"client": client}]
    embeddings = [fit_embedding(rows, **place, **settings) for place in places]
    clusterings = [fit_clusters(rows, k=4, **place, **settings) for place in places]
    assert len({found.coordinates.tobytes() for found in embeddings}) == 1
    assert len({found.centres.tobytes() for found in clusterings}) == 1
    assert clusterings[0].purity(np.arange(450) % 4) == 1
    assert embeddings[0].transform(rows[:5]) == pytest.approx(embeddings[0].coordinates[:5])
    assert np.array_equal(clusterings[0].predict(rows[:5]), clusterings[0].labels[:5])


def test_kmeans_learns_from_all_rows_and_not_the_sample_alone():
    rows = np.random.default_rng(0).normal(size=(5000, 3)) + 20 * (np.arange(5000) % 2)[:, None]
    centres = fit_clusters(rows, k=2, sample=10, workers=1).centres
    assert centres[np.argsort(centres[:, 0])] == pytest.approx(
        np.array([rows[::2].mean(0), rows[1::2].mean(0)])
    )


def test_a_wrong_setting_is_named(built):
    with pytest.raises(UsageError, match="no option 'neighbors'"):
        embed(built, neighbors=5)
    with pytest.raises(UsageError, match="words, pyramids"):
        cluster_keyframes(built, over="colours")


@pytest.mark.parametrize("method", ["weighted-iso", "iso-ada"])
def test_the_classifiers_of_vlachos_label_new_pictures(client, built, archive, tmp_path, method):
    for scene in range(3):
        write_view(archive / f"scene{scene}" / "new.png", scene, 9)
    classify(built, client=client, method=method, over="pixels", dimensions=2, save=tmp_path / "model.npz")
    assert classify(tmp_path / "model.npz", archive, client)["accuracy"] == 1
