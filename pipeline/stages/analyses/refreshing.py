"""Make the analyses of an index whole.

An analysis is fitted once, and then applied to each keyframe that lacks a row. It is fitted again when what
it was made from is replaced, or when the corpus has grown far beyond what it saw.
"""

import json
import logging
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.stages.analyses.batches import Batch, Keyframes
from framesift.pipeline.stages.analyses.blocks import tidy_blocks
from framesift.pipeline.stages.analyses.method import (
    FEATURES,
    MODULES,
    RECIPE,
    Method,
    Options,
    method_of,
    settled,
)
from framesift.pipeline.stages.shards import finished_pieces
from framesift.pipeline.store.analyses import Block, Matrix, Model, read_model, write_block, write_model
from framesift.pipeline.store.folder import DamagedIndexError, Folder
from framesift.pipeline.store.manifest import AnalysisEntry, Manifest, Piece
from framesift.pipeline.store.pieces import PieceReader
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.work import write_receipt

_log = logging.getLogger("framesift")

Asked = Mapping[str, tuple[Options, Piece | None]]  # by name: all settings, and the model if it is given

_GROWTH = 3
_LIGHT_ROWS = 25_000  # that are worth a worker
_IN_THE_WAY = "The %s cannot be brought up to date. To go on without, run `framesift forget INDEX %s`."


class Refresh:
    """One pass over the analyses of a state, in the order in which they need each other."""

    def __init__(self, runner: Runner, folder: Folder, manifest: Manifest) -> None:
        self._runner, self._folder, self._manifest = runner, folder, manifest

    def run(self, asked: Asked) -> Manifest:
        wanted = self._without_damage() | dict(asked)
        for name in reversed(MODULES):
            if name in wanted and (needs := method_of(name).needs(wanted[name][0])) in MODULES:
                assert needs
                wanted.setdefault(needs, (settled(needs, {}), None))
        for name in filter(wanted.__contains__, MODULES):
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
            elif not method_of(name).fit:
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
        method, entry = method_of(name), self._manifest.analyses.get(name)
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
        snapshot, method, blocks = keyframes.snapshot, method_of(name), list(entry.blocks)
        live = snapshot.keys[snapshot.live]
        if not (lacking := ~np.isin(live, self._keys(blocks))).any():
            return blocks
        recipe = RECIPE + json.dumps([name, entry.settings, entry.made_from, entry.model.fingerprint])
        finished = [piece for piece, _ in finished_pieces(self._runner, self._folder, recipe)]
        if finished:
            blocks += self._disjoint(finished, self._keys(blocks))
            lacking = ~np.isin(live, self._keys(blocks))
        batches = keyframes.batches(method.batch, snapshot.live[lacking])
        self._runner.expect(int(lacking.sum()) // _LIGHT_ROWS if method.light else len(batches) // 2)
        job = partial(_apply, method.apply, entry.model, entry.settings, recipe)
        run = self._runner.chores if method.light else self._runner.map
        blocks += run(job, batches, Stage(method.stage, "batches"))
        return tidy_blocks(self._runner, self._folder, blocks) if entry.blocks else blocks

    def _keys(self, blocks: Sequence[Piece]) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int64), *(Block(self._folder, piece).keys for piece in blocks)])

    def _disjoint(self, blocks: Sequence[Piece], held: np.ndarray) -> list[Piece]:
        """Leave out each block that repeats a key, as one from a job that ran twice does."""
        keys = [held, *(Block(self._folder, piece).keys for piece in blocks)]
        owners = np.repeat(np.arange(len(keys)), [len(own) for own in keys])
        repeating = set(np.delete(owners, np.unique(np.concatenate(keys), return_index=True)[1]).tolist())
        return [piece for number, piece in enumerate(blocks, 1) if number not in repeating]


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
