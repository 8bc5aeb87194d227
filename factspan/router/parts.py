"""The models of a profile, each loaded when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from typing import TypedDict

from factspan.duration.predictors import DurationModel, load_duration
from factspan.errors import FactspanError, choice
from factspan.generation.verbalizer import T5Verbalizer, Verbalizer
from factspan.indexes.store import Store
from factspan.models.encoder import Encoder, MeanEncoder
from factspan.profiles import BY_WORDS, Profile, build
from factspan.qa.calibrator import Calibrator
from factspan.qa.closed_book import T5, ClosedBook
from factspan.qa.reader import Reader, SpanReader
from factspan.retrieval.backends import open_search
from factspan.retrieval.lucene import Bm25
from factspan.retrieval.reranker import CrossEncoder, PassageReranker
from factspan.retrieval.retriever import Retriever
from factspan.retrieval.search import Search


class OwnParts(TypedDict, total=False):
    """Objects that take the place of the profile's."""

    closed_book: ClosedBook
    duration: DurationModel
    encoder: Encoder
    search: Callable[[Store], Search]
    passage_reranker: PassageReranker
    reader: Reader
    verbalizer: Verbalizer


class Parts:
    def __init__(self, profile: Profile, store: Store | None, own: OwnParts) -> None:
        for name in own:
            choice("part", name, OwnParts.__annotations__)
        self.profile = profile
        self.store = store
        self._own = own

    @property
    def remembers(self) -> bool:
        """A private index answers from its documents or not at all."""
        return not self.store or self.store.manifest.world

    def over(self, store: Store) -> Parts:
        """The same loaded models, over another index."""
        other = copy(self)
        other.store = store
        vars(other).pop("retriever", None)
        return other

    @cached_property
    def closed_book(self) -> ClosedBook:
        return self._own.get("closed_book") or build(self.profile.closed_book, T5)

    @cached_property
    def closed_book_calibrator(self) -> Calibrator:
        spec = self.profile.closed_book
        return Calibrator() if "closed_book" in self._own else Calibrator.load(spec.calibrator, spec.identity)

    @cached_property
    def duration(self) -> DurationModel:
        return self._own.get("duration") or load_duration(self.profile)

    @cached_property
    def encoder(self) -> Encoder:
        return self._own.get("encoder") or build(self.profile.encoder, MeanEncoder)

    @cached_property
    def passage_reranker(self) -> PassageReranker | None:
        spec = self.profile.passage_reranker
        return self._own.get("passage_reranker") or (build(spec, CrossEncoder) if spec.identity else None)

    @cached_property
    def retriever(self) -> Retriever:
        """It holds the back ends, and so whatever they have loaded of this store."""
        if not self.store:
            raise FactspanError("This needs an index; name one with --index.")
        spec = self.profile.retrieval
        words = Bm25(self.store.shards) if spec.backend in BY_WORDS else None
        if spec.backend == "bm25":
            return Retriever(self.store, spec, None, None, words, self.passage_reranker)
        make = self._own.get("search", partial(open_search, "auto" if words else spec.backend))
        return Retriever(self.store, spec, self.encoder, make(self.store), words, self.passage_reranker)

    @cached_property
    def reader(self) -> Reader:
        return self._own.get("reader") or build(self.profile.reader, SpanReader)

    @cached_property
    def reader_calibrator(self) -> Calibrator:
        if self._own.keys() & {"encoder", "passage_reranker", "reader"}:
            return Calibrator()
        return Calibrator.load(self.profile.reader.calibrator, self.profile.reading_models)

    @cached_property
    def verbalizer(self) -> Verbalizer:
        return self._own.get("verbalizer") or build(self.profile.verbalizer, T5Verbalizer)
