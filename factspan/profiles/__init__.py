"""Profiles: TOML files that name the models, prompts and thresholds."""

from __future__ import annotations

import hashlib
import tomllib
from collections.abc import Callable
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import msgspec

from factspan.errors import FactspanError, choice

DEFAULT = "base"
_BUILT_IN = Path(__file__).parent
_EXTENSION = "profile.toml"
_OF_THE_MODEL = ("revision", "weights", "prebuilt")
BY_WORDS = ("bm25", "hybrid")
"""The search back ends whose scores are not the encoder's."""
BACKENDS = ("auto", "cpu", "faiss-gpu", "faiss-gpu-ivf", "triton", "torch", *BY_WORDS)

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Margin = Annotated[float, msgspec.Meta(ge=0)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of a profile."""


class ModelSpec(Section, frozen=True, kw_only=True):
    model: str = ""
    """A name on the Hugging Face hub, or a folder."""
    revision: str = ""
    weights: str = ""
    """A file of weights trained on top of the model."""
    max_tokens: Annotated[int, msgspec.Meta(ge=8)] = 512
    implementation: str = ""
    """`module:Class` to build from this table in place of ours."""

    @property
    def identity(self) -> str:
        named = f"{self.model}@{self.revision}" if self.revision else self.model
        weights = Path(self.weights)
        tuned = f"+{hashlib.sha256(weights.read_bytes()).hexdigest()[:8]}" if weights.is_file() else ""
        return " ".join(filter(None, [self.implementation, named + tuned]))


class ClosedBookSpec(ModelSpec, frozen=True, kw_only=True):
    cutoff: date
    prompt: str = "{question}"
    answer_tokens: Count = 12
    calibrator: str = ""


class EncoderSpec(ModelSpec, frozen=True, kw_only=True):
    query_prefix: str = ""
    passage_prefix: str = ""
    question_model: str = ""
    """For an encoder with a tower of its own for questions."""
    question_revision: str = ""
    prebuilt: str = ""
    """Pyserini's name for an index of DPR's 2018 passages made with this encoder, which `make index`
    imports instead of encoding."""


class ReaderSpec(ModelSpec, frozen=True, kw_only=True):
    answer_tokens: Count = 30
    calibrator: str = ""


class DurationSpec(ModelSpec, frozen=True, kw_only=True):
    adjustment: str = "cdf"


class RetrievalSpec(Section, frozen=True, kw_only=True):
    current: Count
    replaced: Count
    search_margin: Margin
    read: Count
    read_margin: Margin
    clear: float
    """The relevance from which a passage is good enough to stop at; `inf` never stops early."""
    backend: str = "auto"

    def __post_init__(self) -> None:
        choice("search back end", self.backend, BACKENDS)


class WikipediaSpec(Section, frozen=True, kw_only=True):
    words: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 0
    """Cut a page's prose alone into passages of this many words, as DPR did; 0 keeps paragraphs,
    infoboxes and tables."""


class RouterSpec(Section, frozen=True, kw_only=True):
    policy: str
    rerank: str
    trust: Probability
    abstain: Probability
    read_questions: bool = True
    """Whether to look for a date in a question, and for kinds of question that no span answers."""


class Profile(Section, frozen=True, kw_only=True):
    name: str
    """A built-in profile's name, or the file's absolute path."""
    closed_book: ClosedBookSpec
    duration: DurationSpec
    encoder: EncoderSpec
    passage_reranker: ModelSpec
    reader: ReaderSpec
    verbalizer: ModelSpec
    retrieval: RetrievalSpec
    router: RouterSpec
    wikipedia: WikipediaSpec = WikipediaSpec()

    @property
    def reading_models(self) -> str:
        """The models whose scores the reader's calibrator sees."""
        models = [spec.identity for spec in (self.encoder, self.passage_reranker, self.reader)]
        return " + ".join([*models, self.retrieval.backend] if self.retrieval.backend in BY_WORDS else models)

    def searching(self, backend: str | None) -> Profile:
        """This profile with another search back end, if one is named."""
        name = choice("search back end", backend or self.retrieval.backend, BACKENDS)
        return msgspec.structs.replace(self, retrieval=msgspec.structs.replace(self.retrieval, backend=name))


ProfileLike = str | Path | Profile


def load(profile: ProfileLike | None = None) -> Profile:
    """A built-in profile by name, or a file."""
    if isinstance(profile, Profile):
        return profile
    path = _find(str(profile or DEFAULT), Path())
    name = path.stem if path.parent == _BUILT_IN.resolve() else str(path)
    try:
        return msgspec.convert({**_tables(path, ()), "name": name}, Profile)
    except msgspec.ValidationError as error:
        raise FactspanError(f"The profile {name} is not valid ({error}); correct that key.") from None


def _find(name: str, folder: Path) -> Path:
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.toml")}
    path = built_in.get(name, folder / name)
    if not path.is_file():
        raise FactspanError(
            f"There is no profile {name!r}; give --profile a TOML file or one of: {', '.join(built_in)}."
        )
    return path.resolve()


def _tables(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    if path in extended_by:
        raise FactspanError(f"The profile {path} extends itself; correct its `extends`.")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise FactspanError(f"The profile {path} is not TOML ({error}); correct it there.") from None
    parent = own.pop("extends", None)
    tables = _tables(_find(str(parent), path.parent), (*extended_by, path)) if parent else {}
    for name, table in own.items():
        if not isinstance(table, dict):
            raise FactspanError(f"The profile {path} has an unknown key `{name}`; move it into its table.")
        inherited = tables.get(name, {})
        if table.get("model", inherited.get("model")) != inherited.get("model"):
            inherited = {key: value for key, value in inherited.items() if key not in _OF_THE_MODEL}
        tables[name] = inherited | {key: _anchored(key, value, path.parent) for key, value in table.items()}
    return tables


def model_name(given: str) -> str:
    """A model named on the command line. A folder gets its full path, so that it is found from anywhere."""
    return str(_anchored("model", given, Path()))


def _anchored(key: str, value: object, folder: Path) -> object:
    """Files are named relative to the profile that names them."""
    if not value or not isinstance(value, str):
        return value
    local = key in ("weights", "calibrator") or (
        key in ("model", "question_model") and (folder / value).is_dir()
    )
    return str((folder / value).resolve()) if local else value


Spec = TypeVar("Spec", bound=ModelSpec)
Part = TypeVar("Part")


def build(spec: Spec, default: Callable[[Spec], Part]) -> Part:
    """The part that a table describes: the user's class if it names one, or else ours."""
    make = cast("Callable[[Spec], Part]", imported(spec.implementation)) if spec.implementation else default
    return make(spec)


def imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    try:
        return getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise FactspanError(f"Cannot import {name!r} ({error}); name it as module:Class.") from None


def for_training(profile: ProfileLike | None, out: Path) -> Profile:
    """Load a profile and make the output folder, before any long work begins."""
    loaded = load(profile)
    if (out / _EXTENSION).exists():
        raise FactspanError(f"{out} already holds trained weights; give --out a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    return loaded


def write_extension(folder: Path, parent: Profile, tables: dict[str, dict[str, str]]) -> Path:
    """Write the profile that puts newly trained files to use."""

    def line(key: str, value: str) -> str:
        return f"{key} = {msgspec.json.encode(value).decode()}\n"  # a JSON string is a TOML string

    path = folder / _EXTENSION
    body = "".join(f"\n[{name}]\n" + "".join(map(line, t, t.values())) for name, t in tables.items())
    path.write_text(line("extends", parent.name) + body, encoding="utf-8")
    return path
