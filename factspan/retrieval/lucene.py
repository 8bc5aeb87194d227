"""BM25 as Pyserini runs it, on a Lucene index for each shard.

A shard never changes, so neither does its Lucene index, which is made on first use and freed with the
shard. Pyserini's own searcher takes no filter; here Lucene scores only the rows that a bit set allows.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from textwrap import shorten
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, finalize

import numpy as np
from filelock import FileLock

from factspan.errors import FactspanError
from factspan.models.encoder import titled
from factspan.progress import bar

if TYPE_CHECKING:
    from factspan.indexes.shards import Shard
    from factspan.indexes.vectors import Allowed, Found

_FIELD = "contents"
_K1, _B = 0.9, 0.4
"""Pyserini's defaults."""
_END = 2**31 - 1


@cache
def _java() -> Any:
    try:
        import jnius_config

        if not jnius_config.vm_running:  # Java would take Ctrl-C for itself, and log to our stderr
            jnius_config.add_options("-Xrs", f"-Djava.util.logging.config.file={os.devnull}")
        from pyserini.pyclass import autoclass

        autoclass("io.anserini.analysis.DefaultEnglishAnalyzer")
    except ModuleNotFoundError:
        raise FactspanError('BM25 needs Pyserini; run `pip install ".[pyserini]"` in the clone.') from None
    except Exception as error:  # a missing or old Java raises all kinds, and bare Exception too
        raise FactspanError(
            f"BM25 needs Java 21 ({shorten(str(error), 100)}); install it, as with "
            "`conda install -c conda-forge openjdk=21`, and set JAVA_HOME."
        ) from None
    return autoclass


def _lucene(name: str) -> Any:
    return _java()(f"org.apache.lucene.{name}")


def _as(name: str, value: Any) -> Any:
    """Pyjnius picks among overloads at random, unless an argument has just the declared class."""
    from jnius import cast

    return cast(_lucene(name), value)


def _collector(k: int) -> Any:
    """It skips the rows that cannot be among the best `k`."""
    older = _lucene("search.TopScoreDocCollector")
    if hasattr(older, "create"):  # Lucene 9, in Pyserini 1
        return older.create(k, k)
    return _lucene("search.TopScoreDocCollectorManager")(k, k).newCollector()


class Bm25:
    def __init__(self, shards: Sequence[Shard]) -> None:
        self._analyzer = _java()("io.anserini.analysis.DefaultEnglishAnalyzer").newDefaultInstance()
        self._queries = _java()("io.anserini.search.query.BagOfWordsQueryGenerator")()
        self._ids = np.concatenate([np.empty(0, np.int64), *(shard.ids for shard in shards)])
        with bar("Indexing words", len(self._ids), "passages") as progress:
            self._reader = _lucene("index.MultiReader")([self._open(s, progress) for s in shards], True)
        self._searcher = _lucene("search.IndexSearcher")(_as("index.IndexReader", self._reader))
        self._searcher.setSimilarity(_lucene("search.similarities.BM25Similarity")(_K1, _B))
        self._filters: WeakKeyDictionary[Allowed, list[tuple[Any, Any]]] = WeakKeyDictionary()
        # Java may never collect it, and a deleted file keeps its space while it is mapped.
        finalize(self, self._reader.close).atexit = False

    def __call__(self, questions: Sequence[str], allowed: Allowed, k: int) -> list[Found]:
        if allowed not in self._filters:
            self._filters[allowed] = list(self._segments(allowed))
        return [self._search(question, self._filters[allowed], k) for question in questions]

    def _search(self, question: str, segments: Sequence[tuple[Any, Any]], k: int) -> Found:
        # A bag of the question's words: nothing in it is read as Lucene's query syntax.
        query = self._searcher.rewrite(self._queries.buildQuery(_FIELD, self._analyzer, question))
        weight = self._searcher.createWeight(query, _lucene("search.ScoreMode").TOP_SCORES, 1.0)
        collector = _collector(k)
        for segment, bits in segments:
            if (scorer := weight.bulkScorer(segment)) is not None:
                scorer.score(collector.getLeafCollector(segment), bits, 0, _END)
        return [(int(self._ids[hit.doc]), hit.score) for hit in collector.topDocs().scoreDocs]

    def _segments(self, allowed: Allowed) -> Iterator[tuple[Any, Any]]:
        """Those with a row to search, and the bits of those rows."""
        for segment in self._reader.leaves():
            mask = allowed[self._ids[segment.docBase :][: segment.reader().maxDoc()]]
            if mask.any():
                words = np.packbits(np.pad(mask, (0, -len(mask) % 64)), bitorder="little").view("<i8")
                yield segment, _lucene("util.FixedBitSet")(words.tolist(), len(mask))

    def _open(self, shard: Shard, progress: Any) -> Any:
        from jnius import JavaException

        folder = shard.path.with_suffix(".lucene").absolute()  # Java keeps the working folder of its start
        readers = _lucene("index.DirectoryReader")
        try:
            folder.mkdir(exist_ok=True)
            directory = _lucene("store.FSDirectory").open(_java()("java.io.File")(str(folder)).toPath())
            if readers.indexExists(directory):
                progress.total -= len(shard.ids)
            else:
                with FileLock(folder / "writer.lock"):
                    if not readers.indexExists(directory):
                        self._write(shard, directory, progress)
            return readers.open(_as("store.Directory", directory))
        except JavaException as error:
            raise FactspanError(
                f"Cannot use {folder} ({error.innermessage}); free some disk space, or delete that folder."
            ) from None
        finally:
            if not shard.path.exists():  # freed since this store was opened, so no writer will come for it
                shutil.rmtree(folder, ignore_errors=True)

    def _write(self, shard: Shard, directory: Any, progress: Any) -> None:
        """Counts of words alone, with no text or positions. Nothing shows until Lucene commits."""
        settings = _lucene("index.IndexWriterConfig")(self._analyzer)
        settings.setRAMBufferSizeMB(128.0)
        settings.setCommitOnClose(False)
        settings.setMergePolicy(_lucene("index.NoMergePolicy").INSTANCE)  # a document's number is its row
        kind = _lucene("document.FieldType")()
        kind.setIndexOptions(_lucene("index.IndexOptions").DOCS_AND_FREQS)
        of_text = "(Ljava/lang/String;Ljava/lang/CharSequence;Lorg/apache/lucene/index/IndexableFieldType;)V"
        field = _lucene("document.Field")(_FIELD, "", kind, signature=of_text)
        document = _lucene("document.Document")()
        document.add(field)
        with closing(_lucene("index.IndexWriter")(directory, settings)) as writer:
            for table in shard.texts():
                for title, text in zip(table["title"].to_pylist(), table["text"].to_pylist(), strict=True):
                    field.setStringValue(titled(title, text))
                    writer.addDocument(document)
                    progress.update()
            writer.commit()
