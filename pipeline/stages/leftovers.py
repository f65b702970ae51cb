"""End a build or an add without discarding what another, stopped job has done."""

import logging

from framesift.pipeline.stages.analyses.method import RECIPE
from framesift.pipeline.stages.editing import Summary, finish
from framesift.pipeline.stages.shards import Recipe, outcomes_in
from framesift.pipeline.store.manifest import Basis
from framesift.pipeline.store.work import Receipt, list_receipts, read_receipt
from framesift.pipeline.store.writer import Writer


class Leftovers:
    """The unfinished work that a writer finds at its start."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._receipts = writer, list_receipts(writer.folder)
        self._basis = writer.manifest.basis if writer.manifest else None

    def finish(self) -> Summary:
        """Delete all work but that which a stopped job could still resume, and sum the index up."""
        folder, manifest = self._writer.folder, self._writer.manifest
        assert manifest
        kept = self._resumable(manifest.basis) if self._receipts and manifest.basis == self._basis else set()
        if kept:
            folder.delete(*set(list_receipts(folder)) - kept)
            logging.getLogger("framesift").info(
                "A stopped job's work is kept. Run that job again, or `framesift compact` to drop it."
            )
        return finish(self._writer, keep_work=bool(kept))

    def _resumable(self, basis: Basis) -> set[str]:
        folder = self._writer.folder
        receipts = {name: found for name in self._receipts if (found := read_receipt(folder, name))}
        recipe = Recipe(folder, basis.settings, basis.vocabulary).name
        published = {source.id for source in self._writer.sources()}
        # A training may have been stopped after it published, and before it tidied up.
        trained = any(receipt.piece.name == basis.vocabulary.name for receipt in receipts.values())

        def is_of_use(receipt: Receipt) -> bool:
            if receipt.recipe == recipe:
                return any(
                    own.source not in published for own in outcomes_in(receipt.piece, receipt.contents)
                )
            return not trained and not receipt.recipe.startswith(RECIPE)  # so it is part of a retraining

        return {name for name, receipt in receipts.items() if is_of_use(receipt)}
