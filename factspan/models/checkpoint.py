"""A pretrained model's files. Importing transformers takes longer than loading every model of a profile,
so it is asked only what the files do not say outright, and its reading of them is kept."""

from __future__ import annotations

import hashlib
import json
import logging
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from huggingface_hub import try_to_load_from_cache

from factspan.data.pack import cache_folder
from factspan.errors import FactspanError
from factspan.models.tokenizer import Vocabulary
from factspan.profiles import ModelSpec

Config = dict[str, Any]
"""A model's configuration, with every default filled in."""

_WEIGHTS = {"model.safetensors", "pytorch_model.bin"}
_VOCABULARIES = {"tokenizer.json", "vocab.txt", "vocab.json", "spiece.model"}

# Every FLAN-T5 checkpoint draws this warning, which is no concern of the user's.
logging.getLogger("transformers.modeling_utils").addFilter(
    lambda record: "NOT tie" not in record.getMessage()
)


class Description(msgspec.Struct):
    config: Config
    vocabulary: Vocabulary


def describe(spec: ModelSpec) -> Description:
    if path := _description_path(spec):
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(path.read_bytes(), type=Description)
    config = pretrained("AutoConfig", spec)  # a single file, so that an unreachable hub is found out soonest
    tokenizer = pretrained("BertTokenizer" if config.model_type == "dpr" else "AutoTokenizer", spec)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise FactspanError(f"{spec.model} has no fast tokenizer, which factspan needs; name another model.")
    settings = json.loads(config.to_json_string(use_diff=False)) | {"hidden_size": config.hidden_size}
    description = Description(settings, Vocabulary.of(tokenizer))
    if path := _description_path(spec):
        with suppress(OSError):  # a read-only home costs time, and nothing else
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent) as scratch:
                (draft := Path(scratch, path.name)).write_bytes(msgspec.msgpack.encode(description))
                draft.replace(path)
    return description


def pretrained(architecture: str, spec: ModelSpec, **options: object) -> Any:
    """Load with the transformers class of that name, downloading what is missing."""
    import transformers

    # Downloads keep their bars; loading takes a moment and needs none.
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        return getattr(transformers, architecture).from_pretrained(
            str(local_folder(spec) or spec.model), revision=spec.revision or None, **options
        )
    except (OSError, ValueError) as error:
        raise FactspanError(
            f"Cannot fetch the model {spec.identity!r}; check its name in the profile and your "
            "connection to huggingface.co, or name a folder that holds it."
        ) from error
    finally:
        transformers.logging.set_tqdm_hook(hook)


def local_folder(spec: ModelSpec) -> Path | None:
    """The model's folder, if it is whole on this machine.

    Given a name, transformers asks the hub about optional files, for minutes if it is out of reach.
    The vocabulary is looked for too, since without one a tokenizer loads all the same and knows no words.
    """
    if Path(spec.model).is_dir():
        return Path(spec.model)
    with suppress(ValueError):  # not a name that the hub allows, which `pretrained` reports
        config = try_to_load_from_cache(spec.model, "config.json", revision=spec.revision or None)
        if isinstance(config, str):
            held = {path.name for path in Path(config).parent.iterdir()}
            if held & _WEIGHTS and held & _VOCABULARIES:
                return Path(config).parent
    return None


def _description_path(spec: ModelSpec) -> Path | None:
    if not (folder := local_folder(spec)):
        return None
    files = [(p, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.resolve().iterdir() if p.is_file()]
    return cache_folder() / "models" / hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:32]
