"""Building the world index of Wikipedia: a plan is stated and checked, and then carried out."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from factspan import dates, profiles
from factspan.data.downloads import Download
from factspan.data.files import File
from factspan.data.pack import cache_folder
from factspan.data.wiki import published
from factspan.data.wiki.published import DPR_DAY, DUMP_DAY, Published
from factspan.errors import FactspanError, choice
from factspan.indexes import corpora
from factspan.indexes.build import Added, add_snapshot, manifest_for
from factspan.indexes.draft import read_drafts
from factspan.indexes.estimate import Pace, Size, peak_disk, require_disk, spell_bytes
from factspan.indexes.manifest import MANIFEST
from factspan.indexes.opening import open_sources
from factspan.indexes.parsing import parse
from factspan.indexes.sources import Source
from factspan.models.encoder import MeanEncoder
from factspan.progress import log

_DPR = Size(published.DPR_ROWS, 620)
# Nobody has counted these: docs/wikipedia.md says how they were reckoned.
_DUMP_IN_PARAGRAPHS = Size(60_000_000, 410)
_DUMP_WORDS = 2_500_000_000
_WORD_CHARACTERS = 6.2
_LINK = 12.5e6
"""Bytes a second at 100 Mbit/s."""
_SAMPLE = 4000
"""Passages read from a local file to judge the rest by."""


@dataclass(frozen=True)
class Step:
    """One snapshot."""

    day: datetime.date
    size: Size
    sources: Callable[[], Sequence[Source]]
    """Fetches them, if need be."""
    download: int = 0
    cache: int = 0
    """The most that the download and what it unpacks to will add to the cache folder."""
    encoded: bool = True


def build_wikipedia(
    index: str | Path,
    *,
    profile: profiles.ProfileLike | None = None,
    limit: int | None = None,
    sources: Sequence[str | Path] = (),
    date: dates.DateLike | None = None,
    mirror: str | None = None,
    encode: bool = False,
    ray: str | None = None,
    dry_run: bool = False,
    done: Callable[[Added], object] = id,
) -> None:
    """Add each published snapshot that the index lacks, or the one of `date`, or one made from `sources`."""
    folder = Path(index)
    manifest = manifest_for(folder, not (folder / MANIFEST).exists(), profile)
    if not manifest.world:
        raise FactspanError(f"{folder} is a private index; give Wikipedia a new folder with --index.")
    chosen = profiles.load(profile or manifest.profile)

    def name(day: datetime.date) -> str:
        return f"{day}-first-{limit}" if limit else str(day)

    steps = [_local(sources, folder, date, chosen, limit)] if sources else []
    for day in () if sources else _published_days(date):
        if held := manifest.snapshot(str(day)) or manifest.snapshot(name(day)):
            log.info("%s already holds the snapshot %s.", folder, held.name)
        else:
            steps.append(_public(day, Published(mirror), chosen, limit, encode))
    if not steps:
        return
    encoder = profiles.build(manifest.encoder, MeanEncoder)
    _state(
        {name(step.day): step for step in steps},
        Pace.measure(encoder),
        folder,
        sum(s.passages for s in manifest.snapshots),
    )
    for step in () if dry_run else steps:
        added = add_snapshot(
            folder,
            step.sources(),
            date=step.day,
            name=name(step.day),
            world=True,
            profile=chosen,
            encoder=None if ray else encoder,
            limit=limit,
            ray=ray,
        )
        done(added)


def _published_days(date: dates.DateLike | None) -> list[datetime.date]:
    days = {str(day): day for day in (DPR_DAY, DUMP_DAY)}
    if date is None:
        return list(days.values())
    return [days[choice("published snapshot (another needs --source)", str(dates.clock(date)), days)]]


def _public(
    day: datetime.date, at: Published, profile: profiles.Profile, limit: int | None, encode: bool
) -> Step:
    words = profile.wikipedia.words
    if day == DPR_DAY:
        kind, download, size = "dpr", at.passages(), _DPR
    else:
        in_words = words and Size(_DUMP_WORDS // words, round(words * _WORD_CHARACTERS))
        kind, download, size = "mediawiki", at.dump(), in_words or _DUMP_IN_PARAGRAPHS
    if kind == "dpr" and profile.encoder.prebuilt and not (limit or encode):
        return _imported(download, at.vectors(profile.encoder.prebuilt))

    def sources() -> list[Source]:
        if not limit:
            download.whole()
        name = download.path.name
        return [corpora.of_format(kind, name, [File(name, download.open)], name, day, words)]

    share = min((limit or size.passages) / size.passages, 1)
    missing = max(download.missing - round(download.size * (1 - share)), 0)
    return Step(day, replace(size, passages=round(size.passages * share)), sources, missing, missing)


def _imported(passages: Download, vectors: Download) -> Step:
    def sources() -> list[Source]:
        from factspan.indexes.prebuilt import Prebuilt

        path = passages.whole()
        return [Prebuilt(published.unpacked_vectors(vectors), path)]

    unpacked = published.vectors_folder(vectors).exists()
    missing = passages.missing + (0 if unpacked else vectors.missing)
    floats = 0 if unpacked else round(vectors.size * 1.08)  # as little as gzip saves on them
    return Step(DPR_DAY, _DPR, sources, missing, missing + floats, encoded=False)


def _local(
    paths: Sequence[str | Path],
    index: Path,
    date: dates.DateLike | None,
    profile: profiles.Profile,
    limit: int | None,
) -> Step:
    opened = open_sources(paths, index, date, words=profile.wikipedia.words)
    if not opened.day:
        raise FactspanError(
            "The sources' names hold no date; say when they were current with --date (DATE=)."
        )
    sizes = [_sampled(source) for source in opened.sources]
    passages = sum(size.passages for size in sizes)
    characters = sum(size.passages * size.characters for size in sizes) // max(passages, 1)
    return Step(opened.day, Size(min(passages, limit or passages), characters), lambda: opened.sources)


def _sampled(source: Source) -> Size:
    """From the passages that the first bytes of a corpus give. Other files are taken to be all text."""
    if not isinstance(source, corpora.Corpus):
        path = Path(source.name)
        held = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
        return Size(held // _DPR.characters, _DPR.characters)
    first, streams = source.files[0], list[IO[bytes]]()

    def watched() -> IO[bytes]:
        streams.append(first.raw())
        return streams[-1]

    texts: list[str] = []
    read = Path(first.name).stat().st_size
    for chunk in source.read(File(first.name, watched), 0):
        texts += parse(chunk).texts
        if len(texts) >= _SAMPLE and not streams[-1].closed:
            read = streams[-1].tell()
            break
    held = sum(Path(file.name).stat().st_size for file in source.files)
    return Size(len(texts) * held // read, sum(map(len, texts)) // max(len(texts), 1))


def _state(steps: dict[str, Step], pace: Pace, folder: Path, held: int) -> None:
    """Say what is left to do, and stop if the disk is too small for it."""
    read = {draft.name: sum(draft.progress.passages) for draft in read_drafts(folder)}
    disk, seconds = 0, 0.0
    for name, step in steps.items():
        left = replace(step.size, passages=max(step.size.passages - read.get(name, 0), 0))
        disk += pace.disk(left)
        seconds += pace.seconds(left, encoded=step.encoded)
        work = "encode" if step.encoded else "import with their vectors"
        log.info("%s: about %s passages to %s.", name, f"{left.passages:,}", work)
    disk = peak_disk(disk, held + sum(step.size.passages for step in steps.values()))
    download, cache = sum(s.download for s in steps.values()), sum(s.cache for s in steps.values())
    downloads = cache_folder() / "wikipedia"
    waiting = f", {_spell_seconds(download / _LINK)} at 100 Mbit/s" if download else ""
    log.info("Download: %s%s.", spell_bytes(download), waiting)
    log.info("Disk: %s in %s, and %s in %s.", spell_bytes(disk), folder, spell_bytes(cache), downloads)
    rate = f"{pace.characters_per_second / _DPR.characters:,.0f}"
    log.info(
        "Time: about %s; this machine encodes %s passages of 100 words a second.",
        _spell_seconds(seconds),
        rate,
    )
    require_disk(
        {folder: disk, downloads: cache},
        "free some, put --index (INDEX=) or FACTSPAN_CACHE on another disk, or give --limit (LIMIT=)",
    )


def _spell_seconds(seconds: float) -> str:
    return dates.spell_duration(seconds / 86400)
