"""Texts to tokens and back, as transformers set the tokenizer up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec
import tokenizers
from tokenizers import Encoding


class Vocabulary(msgspec.Struct):
    rules: str
    """As `tokenizers` writes them."""
    longest: int
    pad: int
    end: int | None
    unknown: int
    mask: int | None

    @classmethod
    def of(cls, tokenizer: Any) -> Vocabulary:
        return cls(
            tokenizer.backend_tokenizer.to_str(),
            min(tokenizer.model_max_length, 1 << 30),
            tokenizer.pad_token_id or 0,
            tokenizer.eos_token_id,
            tokenizer.unk_token_id or 0,
            tokenizer.mask_token_id,
        )


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.pad, self.end = vocabulary.pad, vocabulary.end
        self.unknown, self.mask = vocabulary.unknown, vocabulary.mask
        self._longest = vocabulary.longest
        self._rules = tokenizers.Tokenizer.from_str(vocabulary.rules)
        self._rules.no_padding()

    def encode(
        self, texts: Sequence[str | tuple[str, str]], limit: int, *, control_tokens: bool = False
    ) -> list[Encoding]:
        """Users' text stays text: a "</s>" or "[SEP]" in it is not read as a control token."""
        self._rules.enable_truncation(min(limit, self._longest))
        self._rules.encode_special_tokens = not control_tokens
        encodings: list[Encoding] = self._rules.encode_batch(texts)
        return encodings

    def bare(self, text: str) -> list[int]:
        """Without the tokens that open and close an input."""
        ids: list[int] = self._rules.encode(text, add_special_tokens=False).ids
        return ids

    def decode(self, ids: Sequence[int], *, control_tokens: bool = False) -> str:
        text: str = self._rules.decode(ids, skip_special_tokens=not control_tokens)
        return text.strip()

    def pieces(self) -> dict[str, int]:
        return dict(self._rules.get_vocab())
