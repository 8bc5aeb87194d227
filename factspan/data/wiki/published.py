"""Where the two snapshots of Wikipedia are published."""

from __future__ import annotations

import shutil
import tarfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from xml.etree import ElementTree

from factspan.data.downloads import Download
from factspan.data.pack import cache_folder
from factspan.errors import FactspanError, choice
from factspan.progress import log

DPR_DAY = date(2018, 12, 20)
DUMP_DAY = date(2021, 2, 20)
DPR_ROWS = 21_015_324

_DPR = (
    "https://dl.fbaipublicfiles.com/dpr/wikipedia_split/psgs_w100.tsv.gz",
    "md5:612fe66e0b6b41ee28f806140226c563",
    4_694_541_059,
)
_PREBUILT = {
    "wikipedia-dpr-100w.dpr-single-nq": (
        "https://rgw.cs.uwaterloo.ca/pyserini/indexes/"
        "faiss.wikipedia-dpr-100w.dpr_single-nq.20200115.cd5034.tar.gz",
        "md5:01fb6bcaa047df254663d0a3d854b7cc",
        59_836_863_979,
    )
}
_ITEM = "https://archive.org/download/enwiki-20210220/enwiki-20210220"
_DUMPS = ("-pages-articles-multistream.xml.bz2", "-pages-articles.xml.bz2")
"""The first is unpacked on all cores, and a stopped build goes on in it at once."""
_VECTOR_FILES = ("index", "docid")


@dataclass(frozen=True)
class Published:
    mirror: str | None = None
    """Takes the place of each address's scheme and host."""

    def __post_init__(self) -> None:
        if self.mirror and not self.mirror.lower().startswith(("http://", "https://")):
            raise FactspanError(
                f"The mirror {self.mirror!r} is not a web address; begin it with https://, "
                "or give local files with --source."
            )

    def passages(self) -> Download:
        return self._download(*_DPR)

    def vectors(self, name: str) -> Download:
        return self._download(*_PREBUILT[choice("prebuilt index", name, _PREBUILT)])

    def dump(self) -> Download:
        """Its name, size and checksum come from the Internet Archive's list of the item's files."""
        candidates = [self._download(_ITEM + suffix) for suffix in _DUMPS]
        if here := next((download for download in candidates if download.path.exists()), None):
            return here
        listing = self._download(_ITEM + "_files.xml")
        try:
            with listing.open() as stream:
                files = {file.get("name"): file for file in ElementTree.parse(stream).iter("file")}
        except ElementTree.ParseError:
            files = {}
        finally:
            listing.partial.unlink(missing_ok=True)
        for suffix, download in zip(_DUMPS, candidates, strict=True):
            file = files.get(download.path.name)
            if file is not None and (md5 := file.findtext("md5")):
                return self._download(_ITEM + suffix, f"md5:{md5}", int(file.findtext("size") or 0))
        raise FactspanError(
            f"{listing.url} does not list {candidates[0].path.name} with a checksum; "
            f"fetch a dump yourself, and give it with --source FILE --date {DUMP_DAY}."
        )

    def _download(self, url: str, checksum: str = "", size: int = 0) -> Download:
        path = urlsplit(url).path
        return Download(
            self.mirror.rstrip("/") + path if self.mirror else url,
            cache_folder() / "wikipedia" / PurePosixPath(path).name,
            checksum,
            size,
            otherwise="give --mirror or --source",
        )


def vectors_folder(archive: Download) -> Path:
    return archive.path.with_name(archive.path.name.removesuffix(".tar.gz"))


def unpacked_vectors(archive: Download) -> Path:
    """The folder of a Pyserini index. The archive, which is as large, is not kept."""
    folder = vectors_folder(archive)
    if not folder.exists():
        draft = folder.with_name(folder.name + ".unpacking")
        draft.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive.whole(), "r|gz", bufsize=1 << 20) as members:
            log.info("Unpacking %s", archive.path.name)
            for member in members:
                name = PurePosixPath(member.name).name
                if name in _VECTOR_FILES and (content := members.extractfile(member)):
                    with (draft / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
        draft.replace(folder)
    archive.path.unlink(missing_ok=True)
    return folder
