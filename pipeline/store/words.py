"""The vocabulary, and the number of keyframes in which each of its words appears."""

from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.manifest import Piece
from framesift.pipeline.store.pieces import PieceReader, PieceWriter
from framesift.tasks.arrays import UInt32s
from framesift.tasks.vocabulary.tree import Vocabulary


def write_vocabulary(folder: Folder, vocabulary: Vocabulary) -> Piece:
    writer = PieceWriter(folder, "vocabularies")
    writer.arrays("vocabulary", vocabulary._asdict())
    return writer.finish()


def read_vocabulary(reader: PieceReader) -> Vocabulary:
    return Vocabulary(**reader.arrays("vocabulary"))


def copy_vocabulary(source: Folder, piece: Piece, target: Folder) -> Piece:
    """Give another index the same vocabulary, so that neither depends on the other's files."""
    writer = PieceWriter(target, "vocabularies")
    for name, content in PieceReader(source, piece).check().fetch("").items():
        writer.file(name, [content])
    return writer.finish()


def write_frequencies(folder: Folder, frequencies: UInt32s) -> Piece:
    writer = PieceWriter(folder, "tables")
    writer.arrays("words", {"document_frequencies": frequencies})
    return writer.finish()


def read_frequencies(reader: PieceReader) -> UInt32s:
    return reader.check().arrays("words")["document_frequencies"]
