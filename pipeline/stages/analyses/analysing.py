"""Run analyses, and keep them right as the index changes.

An analysis is fitted once, and then applied to each keyframe that lacks a row. It is fitted again when what
it was made from is replaced, or when the corpus has grown far beyond what it saw.
"""

import json
import logging
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.blocks import erase_rows, tidy_blocks
from framesift.pipeline.stages.editing import finish
from framesift.pipeline.stages.reporting import running
from framesift.pipeline.stages.shards import finished_pieces
from framesift.pipeline.store.analyses import Block, Matrix, Model, read_model, write_block, write_model
from framesift.pipeline.store.folder import DamagedIndexError, Folder
from framesift.pipeline.store.manifest import AnalysisEntry, Manifest, read_manifest
from framesift.pipeline.store.pieces import Piece, PieceReader
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.work import delete_receipts, write_receipt
from framesift.pipeline.store.writer import Writer
from framesift.tasks.errors import FramesiftError

_log = logging.getLogger("framesift")

Options = dict[str, Any]  # an analysis's settings, as JSON can hold them

FEATURES = "features"  # what a method needs if it reads the index's postings or vocabulary
SHOWN = "shown_keys"  # in a given model, the keyframes that it could redraw
_GROWTH = 3
RECIPE = "analysis "  # how the recipes of models, blocks and checkpoints start
_IN_THE_WAY = "The %s cannot be brought up to date. To go on without, run `framesift forget INDEX %s`."
# The stage module that holds each analysis's METHOD. One may need only those above it.
_MODULES = {
    "encoding": "analyses.encoding",
    "topics": "analyses.topics",
    "embedding": "analyses.embedding",
    "clusters": "analyses.clustering",
    "labels": "classifying.classify",
}


class Method(NamedTuple):
    """How an analysis is computed. `apply` runs in sandboxes, so it is a module-level function."""

    fit: Callable[[Runner, Keyframes, Options], Model] | None  # None if the model is always given
    apply: Callable[[Model, Options, Batch], Mapping[str, Matrix]]  # a row may depend on no other
    defaults: Options
    needs: Callable[[Options], str | None]  # another analysis, FEATURES, or None for thumbnails alone
    stage: str  # for progress, such as "Encoding"
    batch: int = 512  # keyframes in a job
    # Whether a picture could be rebuilt from the model, which `compact` then fits again to erase it.
    keeps_pixels: Callable[[Options], bool] = lambda _: False


def analyse(
    runner: Runner, index: Location, name: str, settings: Mapping[str, Any], model: Model | None = None
) -> Snapshot:
    """Store an analysis in an index, with these changes to its defaults, and give the state that holds it.

    One that it needs is run first if missing, and those that need it are fitted again. Asking for what
    the index holds already does nothing.
    """
    folder = folder_at(index)
    read_manifest(folder)
    with running(runner, folder, name) as writer:
        given = write_model(folder, model) if model else None
        manifest = _publish(runner, writer, {name: (_settled(name, settings), given)})
        delete_receipts(folder, RECIPE)  # a stopped build's work stays
        finish(writer, keep_work=True)
        return Snapshot(folder, manifest)


def run_analyses(runner: Runner, writer: Writer, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Publish analyses, by name, with changes to the settings that they have in the index, if any."""
    assert writer.manifest
    held = {name: entry.settings for name, entry in writer.manifest.analyses.items()}
    asked = {name: (_settled(name, {**held.get(name, {}), **own}), None) for name, own in changes.items()}
    _publish(runner, writer, asked)


def brought_up_to_date(runner: Runner, folder: Folder, manifest: Manifest) -> Manifest:
    """Make the analyses of a state that is about to be published fit its keyframes."""
    return _Pass(runner, folder, manifest).run({}) if manifest.counts["keyframes"] else manifest


def erased(runner: Runner, folder: Folder, manifest: Manifest) -> Manifest:
    """Leave nothing of removed keyframes in the analyses."""
    snapshot, analyses = Snapshot(folder, manifest), {}
    live = snapshot.keys[snapshot.live]
    for name, entry in manifest.analyses.items():
        blocks = erase_rows(runner, folder, entry.blocks, live)
        if blocks == entry.blocks:
            analyses[name] = entry
        elif not np.isin(snapshot.analysis(name).model.get(SHOWN, []), live).all():
            _log.warning("Deleted the %s, whose model could redraw removed pictures. Train it again.", name)
        elif not _method(name).keeps_pixels(entry.settings):
            analyses[name] = entry._replace(blocks=blocks)
        elif len(live):
            analyses[name] = entry._replace(fitted_on=0)
    return brought_up_to_date(runner, folder, replace(manifest, analyses=analyses))


def dependents(manifest: Manifest, name: str) -> list[str]:
    """List the analyses that are made from this one."""
    return [
        other for other, entry in manifest.analyses.items() if _method(other).needs(entry.settings) == name
    ]


def _publish(runner: Runner, writer: Writer, asked: Mapping[str, tuple[Options, Piece | None]]) -> Manifest:
    assert writer.manifest
    if not writer.manifest.counts["keyframes"]:
        raise FramesiftError("The index holds no keyframes.")
    manifest = _Pass(runner, writer.folder, writer.manifest).run(asked)
    if manifest != writer.manifest:
        writer.publish(manifest)
    return manifest


def _settled(name: str, changes: Mapping[str, Any]) -> Options:
    """Give all settings of an analysis as they will be read back, so that they compare equal."""
    settings: Options = json.loads(json.dumps({**_method(name).defaults, **changes}))
    return settings


class _Pass:
    def __init__(self, runner: Runner, folder: Folder, manifest: Manifest) -> None:
        self._runner, self._folder, self._manifest = runner, folder, manifest

    def run(self, asked: Mapping[str, tuple[Options, Piece | None]]) -> Manifest:
        wanted = self._without_damage() | dict(asked)
        for name in reversed(_MODULES):
            if name in wanted and (needs := _method(name).needs(wanted[name][0])) in _MODULES:
                assert needs
                wanted.setdefault(needs, (_settled(needs, {}), None))
        for name in filter(wanted.__contains__, _MODULES):
            try:
                entry = self._entry(name, *wanted[name])
            except Exception:
                if name in self._manifest.analyses and name not in asked:
                    _log.warning(_IN_THE_WAY, name, name)
                raise
            self._manifest = replace(self._manifest, analyses={**self._manifest.analyses, name: entry})
        return self._manifest

    def _without_damage(self) -> dict[str, tuple[Options, Piece | None]]:
        """Leave out pieces that have lost files, and give the analyses that can be made whole again."""
        kept, wanted = {}, dict[str, tuple[Options, Piece | None]]()
        for name, entry in self._manifest.analyses.items():
            if self._opens(entry.model):
                kept[name] = entry._replace(blocks=list(filter(self._opens, entry.blocks)))
            elif not _method(name).fit:
                _log.warning("Deleted the %s, whose model is damaged. Train it again.", name)
                continue
            wanted[name] = entry.settings, None
        self._manifest = replace(self._manifest, analyses=kept)
        return wanted

    def _opens(self, piece: Piece) -> bool:
        try:
            PieceReader(self._folder, piece)
        except DamagedIndexError:
            return False
        return True

    def _entry(self, name: str, settings: Options, given: Piece | None) -> AnalysisEntry:
        method, entry = _method(name), self._manifest.analyses.get(name)
        needs = method.needs(settings)
        keyframes = Keyframes(Snapshot(self._folder, self._manifest), None if needs == FEATURES else needs)
        made_from = self._fingerprint(needs)
        stands = entry is not None and (entry.settings, entry.made_from) == (settings, made_from)
        if given:
            if not (entry and stands and given.files == entry.model.files):
                entry = AnalysisEntry(settings, made_from, len(keyframes), given, [])
        elif method.fit and not (entry and stands and len(keyframes) <= _GROWTH * entry.fitted_on):
            if entry and entry.settings == settings:
                _log.info("Fitting the %s again, as the index has changed.", name)
            model = self._fitted(
                RECIPE + json.dumps([name, settings, made_from]), method, keyframes, settings
            )
            entry = AnalysisEntry(settings, made_from, len(keyframes), model, [])
        assert entry
        return entry._replace(blocks=self._blocks(name, entry, keyframes))

    def _fingerprint(self, needs: str | None) -> int:
        basis = self._manifest.basis
        if needs == FEATURES:
            return zlib.crc32(json.dumps(asdict(basis.settings)).encode(), basis.vocabulary.fingerprint)
        if needs is None:
            return 0
        entry = self._manifest.analyses[needs]
        return zlib.crc32(json.dumps([entry.settings, entry.made_from]).encode(), entry.model.fingerprint)

    def _fitted(self, recipe: str, method: Method, keyframes: Keyframes, settings: Options) -> Piece:
        snapshot = keyframes.snapshot
        recipe += f" of {np.bitwise_xor.reduce(snapshot.keys[snapshot.live])}"
        for model, _ in finished_pieces(self._runner, self._folder, recipe):
            return model
        assert method.fit
        model = write_model(self._folder, method.fit(self._runner, keyframes, settings))
        write_receipt(self._folder, model, recipe, None)
        return model

    def _blocks(self, name: str, entry: AnalysisEntry, keyframes: Keyframes) -> list[Piece]:
        """Give blocks that hold each live keyframe once: the entry's, a stopped run's, and new ones."""
        snapshot, method, blocks = keyframes.snapshot, _method(name), list(entry.blocks)
        live = snapshot.keys[snapshot.live]
        if not (lacking := ~np.isin(live, self._keys(blocks))).any():
            return blocks
        recipe = RECIPE + json.dumps([name, entry.settings, entry.made_from, entry.model.fingerprint])
        finished = [piece for piece, _ in finished_pieces(self._runner, self._folder, recipe)]
        if finished:
            blocks += self._disjoint(finished, self._keys(blocks))
            lacking = ~np.isin(live, self._keys(blocks))
        batches = keyframes.batches(method.batch, snapshot.live[lacking])
        self._runner.expect(len(batches) // 2)
        job = partial(_apply, method.apply, entry.model, entry.settings, recipe)
        blocks += self._runner.map(job, batches, Stage(method.stage, "batches"))
        return tidy_blocks(self._runner, self._folder, blocks) if entry.blocks else blocks

    def _keys(self, blocks: Sequence[Piece]) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int64), *(Block(self._folder, piece).keys for piece in blocks)])

    def _disjoint(self, blocks: Sequence[Piece], held: np.ndarray) -> list[Piece]:
        """Leave out each block that repeats a key, as one from a job that ran twice does."""
        keys = [held, *(Block(self._folder, piece).keys for piece in blocks)]
        owners = np.repeat(np.arange(len(keys)), [len(own) for own in keys])
        repeating = set(np.delete(owners, np.unique(np.concatenate(keys), return_index=True)[1]).tolist())
        return [piece for number, piece in enumerate(blocks, 1) if number not in repeating]


def _method(name: str) -> Method:
    method: Method = import_module(f"framesift.pipeline.stages.{_MODULES[name]}").METHOD
    return method


def _apply(
    apply: Callable[[Model, Options, Batch], Mapping[str, Matrix]],
    model: Piece,
    settings: Options,
    recipe: str,
    batch: Batch,
) -> Piece:
    fields = apply(read_model(PieceReader(batch.folder, model)), settings, batch)
    block = write_block(batch.folder, batch.keys, fields)
    write_receipt(batch.folder, block, recipe, None)
    return block
