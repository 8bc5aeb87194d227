"""Greedy decoding for encoder-decoder models."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from factspan.models.encoder import Vectors
from factspan.models.network import Inputs, Network, mean_pooled


@dataclass(frozen=True)
class Decoded:
    text: str
    log_probs: list[float]
    """Of each token, the closing one included."""
    finished: bool
    embedding: Vectors
    """The mean of the encoder's states."""


def greedy(network: Network, prompts: Sequence[str], max_tokens: int) -> list[Decoded]:
    """Unlike `generate`, this drops each row from the batch as it ends: most end in a few tokens."""
    model = network.model
    end = network.tokenizer.eos_token_id
    # Its name changes within the range of transformers that we support.
    cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

    def step(inputs: Inputs, positions: list[int]) -> list[Decoded]:
        mask = inputs["attention_mask"]
        states = model.get_encoder()(**inputs).last_hidden_state
        embeddings = mean_pooled(states, mask).cpu().numpy()
        rows = list(range(len(positions)))
        tokens: list[list[int]] = [[] for _ in rows]
        log_probs: list[list[float]] = [[] for _ in rows]
        last = torch.full((len(rows),), model.config.decoder_start_token_id, device=mask.device)
        cache = None
        for _ in range(max_tokens):
            output = model(
                encoder_outputs=(states,),
                attention_mask=mask,
                decoder_input_ids=last[:, None],
                use_cache=True,
                **{cache_name: cache},
            )
            cache = output[cache_name]
            best, last = output.logits[:, -1].float().log_softmax(-1).max(-1)
            for row, token, log_prob in zip(rows, last.tolist(), best.tolist(), strict=True):
                tokens[row].append(token)
                log_probs[row].append(log_prob)
            going = (last != end).nonzero()[:, 0]
            if not len(going):
                break
            if len(going) < len(rows):
                rows = [rows[i] for i in going.tolist()]
                states, mask, last = states[going], mask[going], last[going]
                cache.batch_select_indices(going)
        texts = network.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [
            Decoded(text.strip(), scores, ids[-1] == end, embedding)
            for text, scores, ids, embedding in zip(texts, log_probs, tokens, embeddings, strict=True)
        ]

    # Each step reads all the decoder's weights for one token a row, so more rows pay off.
    return network.run(network.tokenize(prompts), step, scale=3)
