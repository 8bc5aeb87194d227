"""Snapshots from a Git repository. Its objects are read by Dulwich, so nothing in it is ever run."""

from __future__ import annotations

import datetime
import io
import os
import stat
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO, Unpack, cast

from dulwich.diff_tree import TreeChange, tree_changes
from dulwich.errors import FileFormatException, NotGitRepository
from dulwich.objects import Commit, ObjectID, Tag, Tree
from dulwich.refs import Ref
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from factspan import profiles
from factspan.data.files import File
from factspan.data.pages.outline import Page
from factspan.dates import When
from factspan.errors import FactspanError, choice
from factspan.indexes.build import Added, add_snapshot
from factspan.indexes.files import Files, NoDocuments
from factspan.indexes.listing import Entry, Listing, composed
from factspan.indexes.manifest import MANIFEST, Manifest
from factspan.indexes.opening import Reading, settings_of
from factspan.models.encoder import MeanEncoder

_PERIODS = {"year": "%Y", "month": "%Y-%m"}


@dataclass(frozen=True)
class _Version:
    blob: ObjectID
    since: datetime.date
    link: bool


@dataclass(frozen=True)
class _State:
    """The files as a commit left them."""

    commit: Commit
    day: datetime.date
    files: dict[str, _Version]


def add_history(
    index: str | Path,
    repository: str | Path,
    *,
    every: str = "year",
    name: str | None = None,
    world: bool = False,
    replace: bool = False,
    profile: profiles.ProfileLike | None = None,
    **reading: Unpack[Reading],
) -> list[Added]:
    """Add a snapshot for each year, month or tag in which a repository, or a folder in it, changed.

    Those that the index has already are left alone, but for the newest. `name` goes before each one's name.
    """
    choice("period", every, [*_PERIODS, "tag"])
    folder, path = Path(index), Path(repository).expanduser().resolve()
    settings, source = settings_of(reading), reading.get("source") or str(path)
    held = Manifest.read(folder) if (folder / MANIFEST).exists() else None
    with _repository(path) as repo:
        pending = []
        parsed: dict[bytes, Page] = {}
        periods = _History(repo, path).states(every)
        named = {f"{name} {label}" if name else label: state for label, state in periods.items()}
        states = _changed(named, {s.name for s in held.snapshots if s.sources == (source,)} if held else ())
        for label, state in states.items():
            old = held.snapshot(label) if held else None
            own = old is not None and old.sources == (source,)
            if old and not (own or replace):
                raise FactspanError(
                    f"The snapshot {label!r} was made from other sources; give --name or --replace."
                )
            if replace or not old or old.date != state.day or state is next(reversed(states.values())):
                files = Files(
                    source, partial(_entries, repo, state), Listing(settings.exclude), settings, parsed=parsed
                )
                files.day, files.named = state.day, bool(reading.get("source"))
                try:  # every period is checked before any is added
                    sum(1 for _ in files.documents())
                    pending.append((label, files))
                except NoDocuments:
                    if state is next(reversed(states.values())) and (pending or len(states) > 1):
                        raise FactspanError(
                            f"{path} has no documents left in {label}, and its deleted ones would go on "
                            "answering; name the folder that holds them now, or one above it."
                        ) from None
        if not pending:
            raise FactspanError(
                f"The history of {path} has no documents to read; commit some, or drop --git."
            )
        spec = held.encoder if held else profiles.load(profile).encoder
        add = partial(
            add_snapshot, folder, world=world, profile=profile, encoder=profiles.build(spec, MeanEncoder)
        )
        return [add(files, date=files.day, name=label, replace=True) for label, files in pending]


@contextmanager
def _repository(path: Path) -> Iterator[Repo]:
    try:
        if not path.is_dir():
            raise NotGitRepository
        with Repo.discover(path) as repo:
            yield repo
    except NotGitRepository:
        raise FactspanError(
            f"{path} is not a folder in a Git repository; clone one, or drop --git."
        ) from None
    except (KeyError, FileFormatException, zlib.error, UnsupportedExtension, UnsupportedVersion):
        raise FactspanError(
            f"The repository at {path} has no commits, or lacks some of its objects; clone it again in full."
        ) from None


class _History:
    def __init__(self, repo: Repo, path: Path) -> None:
        self._repo = repo
        self._folder = [os.fsencode(part) for part in path.relative_to(Path(repo.path).resolve()).parts]
        self._shallow = repo.get_shallow()

    def states(self, every: str) -> dict[str, _State]:
        """By snapshot name, oldest first. Of two on one day only the later counts."""
        known: dict[ObjectID, _State] = {}
        states = {}
        for label, commit in (self._tags() if every == "tag" else self._last_commits(every)).items():
            known[commit.id] = state = self._state(commit, known)
            states[state.day] = label, state
        return dict(states[day] for day in sorted(states))

    def _tags(self) -> dict[str, Commit]:
        tags = {}
        for name, target in sorted(self._repo.refs.as_dict(Ref(b"refs/tags")).items()):
            found = self._repo[target]
            while isinstance(found, Tag):
                found = self._repo[found.object[1]]
            if isinstance(found, Commit):
                tags[name.decode(errors="replace")] = found
        if not tags:
            raise FactspanError(f"{self._repo.path} has no tags; give --every year or --every month.")
        return dict(sorted(tags.items(), key=lambda tag: tag[1].commit_time))

    def _last_commits(self, every: str) -> dict[str, Commit]:
        commits = self._line(cast("Commit", self._repo[self._repo.head()]), ())
        days = accumulate(map(_day, commits), max)
        return {day.strftime(_PERIODS[every]): commit for day, commit in zip(days, commits, strict=True)}

    def _line(self, commit: Commit, stops: Container[ObjectID]) -> list[Commit]:
        """First parents, oldest first: a branch's text counts from its merge, not from its draft."""
        line = [commit]
        while commit.parents and commit.id not in stops and commit.id not in self._shallow:
            line.append(commit := cast("Commit", self._repo[commit.parents[0]]))
        return line[::-1]

    def _state(self, last: Commit, known: dict[ObjectID, _State]) -> _State:
        line = self._line(last, known)
        start = known.get(line[0].id)
        tree, day, files = (
            (self._tree(start.commit), start.day, dict(start.files)) if start else (None, _day(line[0]), {})
        )
        for commit in line:
            day = max(day, _day(commit))
            before, tree = tree, self._tree(commit)
            _apply(tree_changes(self._repo.object_store, before, tree), day, files)
        return _State(last, day, files)

    def _tree(self, commit: Commit) -> ObjectID | None:
        tree: ObjectID = commit.tree
        for name in self._folder:
            entries = cast("Tree", self._repo[tree])
            if name not in entries or not stat.S_ISDIR(entries[name][0]):
                return None
            tree = entries[name][1]
        return tree


def _apply(changes: Iterable[TreeChange], day: datetime.date, files: dict[str, _Version]) -> None:
    """A page that is renamed or copied is as old as it was. One that goes back to an old text is not."""
    gone, new = set(), {}
    for change in changes:
        if change.old:
            gone.add(composed(change.old.path.decode(errors="replace")))
        if change.new:
            new[composed(change.new.path.decode(errors="replace"))] = change.new
    ages = {version.blob: version.since for version in files.values()} if new.keys() - files.keys() else {}
    for path, entry in new.items():
        old = files.get(path)
        since = ages.get(entry.sha, day) if old is None else old.since if old.blob == entry.sha else day
        files[path] = _Version(entry.sha, since, not stat.S_ISREG(entry.mode))
    for path in gone - new.keys():
        files.pop(path, None)


def _day(commit: Commit) -> datetime.date:
    """The committer's day, which a rebase moves and the author's does not."""
    seconds = max(commit.commit_time + commit.commit_timezone, commit.author_time + commit.author_timezone, 0)
    return min(
        datetime.date(1970, 1, 1) + datetime.timedelta(min(seconds // 86400, 10**6)), datetime.date.today()
    )


def _changed(states: dict[str, _State], held: Container[str]) -> dict[str, _State]:
    """A period that the index holds counts too, though its changes have since been undone."""
    earlier = [{}, *(state.files for state in states.values())]
    return {
        label: s
        for (label, s), files in zip(states.items(), earlier, strict=False)
        if s.files != files or label in held
    }


def _entries(repo: Repo, state: _State, listing: Listing) -> Iterator[Entry]:
    def opened(blob: ObjectID) -> IO[bytes]:
        return io.BytesIO(repo[blob].as_raw_string())

    for path, version in sorted(state.files.items()):
        if listing.admits(path, link=version.link):
            file = File(f"{state.commit.id[:8].decode()}:{path}", partial(opened, version.blob))
            yield Entry(path, file, When(version.since), version.blob + file.suffix.encode())
