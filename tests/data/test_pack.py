import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from factspan import FactspanError
from factspan.data import timelines
from factspan.data.pack import DataPack, download
from factspan.data.sentences import duration_in, timepre
from factspan.data.situatedqa import situated

CONTENT = bytes(range(256)) * 40
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class Dropping(BaseHTTPRequestHandler):
    """Honours ranges, but hangs up after 4,000 bytes."""

    def do_GET(self):
        if "missing" in self.path:
            return self.send_error(404)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        return self.wfile.write(CONTENT[start : start + 4000])


@pytest.fixture(scope="module")
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Dropping) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_download_resumes_and_is_gzipped_where_its_name_says_so(host, tmp_path):
    download(host + "a.json", tmp_path / "a.json.gz", CHECKSUM)
    assert [gzip.decompress(path.read_bytes()) for path in tmp_path.iterdir()] == [CONTENT]


def test_a_wrong_or_missing_download_leaves_no_file(host, tmp_path):
    with pytest.raises(FactspanError, match="checksum"):
        DataPack(host=host).path("mctaco/dev_3783.tsv")
    with pytest.raises(FactspanError, match="404"):
        download(host + "missing", tmp_path / "b", None)
    assert not (tmp_path / "b").exists()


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
