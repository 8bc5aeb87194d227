"""The corpora of `factspan demo`. Each module has `snapshots`, their `LATER` date, and a `TOUR`."""

from factspan.data.pack import cache_folder
from factspan.profiles import DEFAULT, Profile


def announcement(profile: Profile) -> str:
    specs = (profile.closed_book, profile.duration, profile.encoder, profile.passage_reranker, profile.reader)
    models = dict.fromkeys(spec.model for spec in (*specs, profile.verbalizer) if spec.model)
    size = " (2 GB in all)" if profile.name == DEFAULT else ""
    return (
        f"The first run downloads these models from huggingface.co{size}:\n"
        + "".join(f"  {model}\n" for model in models)
        + f"The demo's index is kept in {cache_folder()}.\n"
    )
