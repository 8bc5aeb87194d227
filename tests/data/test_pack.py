import gzip
import hashlib

import pytest

from factspan import FactspanError
from factspan.data import timelines
from factspan.data.pack import DataPack
from factspan.data.sentences import duration_in, timepre
from factspan.data.situatedqa import situated
from servers import serving


def test_a_download_is_verified_and_gzipped_where_its_name_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTSPAN_CACHE", str(tmp_path))
    content = b"[1, 2]" + b" " * 9000
    with serving({"/a.json": content}) as server:
        pack = DataPack(host=f"{server.url}/")
        pack.addresses = {"a.json.gz": ("a.json", hashlib.sha256(content).hexdigest()), "b": ("a.json", "0")}
        assert gzip.decompress(pack.path("a.json.gz").read_bytes()) == content
        with pytest.raises(FactspanError, match=r"checksum.*--data"):
            pack.path("b")


def test_a_given_folder_is_never_downloaded_into(tmp_path):
    with pytest.raises(FactspanError, match=r"dev_3783\.tsv is missing"):
        DataPack(tmp_path).path("mctaco/dev_3783.tsv")


@pytest.mark.parametrize(
    ("phrase", "days"),
    [
        ("48 hours", 2),
        ("a few weeks", 21),
        ("for 1,000 days", 1000),
        ("two hundred days", 200),
        ("always", None),
    ],
)
def test_durations_in_phrases(phrase, days):
    assert duration_in(phrase) == days


def test_situatedqa_gives_the_papers_subset(data):
    timed = [row for row in situated(data, "test") if row.timeline and row.timeline.previous_days]
    assert (len(timed), sum(row.changed for row in timed)) == (324, 156)


def test_timepre_hides_its_label_and_uses_real_years(data):
    before, after, days = next(row for row in timepre(data) if "Sirlilar" in row[0])
    assert "50 years" not in before + after
    assert days == 50 * 365.25


@pytest.mark.parametrize(("read", "splits"), [(timelines.clark, "dev test"), (timelines.timeqa, "train dev")])
def test_splits_share_no_subject(data, read, splits):
    one, other = ({spell.question for spell in read(data, split)} for split in splits.split())
    assert one and other and not one & other
