"""Run analyses, and keep them right as the index changes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses.blocks import erase_rows
from framesift.pipeline.stages.analyses.method import RECIPE, SHOWN, Options, method_of, settled
from framesift.pipeline.stages.analyses.refreshing import Asked, Refresh
from framesift.pipeline.stages.editing import finish
from framesift.pipeline.stages.reporting import running
from framesift.pipeline.store.analyses import Model, write_model
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Manifest, read_manifest
from framesift.pipeline.store.places import folder_at
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.work import delete_receipts
from framesift.pipeline.store.writer import Writer
from framesift.tasks.errors import FramesiftError

_log = logging.getLogger("framesift")


def with_held(
    index: Location, name: str, given: Mapping[str, Any], resets: Mapping[str, Sequence[str]]
) -> Options:
    """Complete the settings that are given with those that the index holds.

    `resets` names, for a setting, those that lose their meaning when it changes.
    """
    entry = read_manifest(folder_at(index)).analyses.get(name)
    held = entry.settings if entry else {}
    stale = {own for key in resets if key in given and given[key] != held.get(key) for own in resets[key]}
    return {key: value for key, value in held.items() if key not in stale} | dict(given)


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
        manifest = _publish(runner, writer, {name: (settled(name, settings), given)})
        delete_receipts(folder, RECIPE)  # a stopped build's work stays
        finish(writer, keep_work=True)
        return Snapshot(folder, manifest)


def run_analyses(runner: Runner, writer: Writer, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Publish analyses, by name, with changes to the settings that they have in the index, if any."""
    assert writer.manifest
    held = {name: entry.settings for name, entry in writer.manifest.analyses.items()}
    asked = {name: (settled(name, {**held.get(name, {}), **own}), None) for name, own in changes.items()}
    _publish(runner, writer, asked)


def brought_up_to_date(runner: Runner, folder: Folder, manifest: Manifest) -> Manifest:
    """Make the analyses of a state that is about to be published fit its keyframes."""
    return Refresh(runner, folder, manifest).run({}) if manifest.counts["keyframes"] else manifest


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
        elif not method_of(name).keeps_pixels(entry.settings):
            analyses[name] = entry._replace(blocks=blocks)
        elif len(live):
            analyses[name] = entry._replace(fitted_on=0)
    return brought_up_to_date(runner, folder, replace(manifest, analyses=analyses))


def dependents(manifest: Manifest, name: str) -> list[str]:
    """List the analyses that are made from this one."""
    return [
        other for other, entry in manifest.analyses.items() if method_of(other).needs(entry.settings) == name
    ]


def _publish(runner: Runner, writer: Writer, asked: Asked) -> Manifest:
    assert writer.manifest
    if not writer.manifest.counts["keyframes"]:
        raise FramesiftError("The index holds no keyframes.")
    manifest = Refresh(runner, writer.folder, writer.manifest).run(asked)
    if manifest != writer.manifest:
        writer.publish(manifest)
    return manifest
