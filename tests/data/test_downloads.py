import hashlib
import random

import pytest

from factspan import FactspanError
from factspan.data import downloads
from factspan.data.downloads import Download
from servers import serving

CONTENT = random.Random(0).randbytes(100_000)
CHECKSUM = f"md5:{hashlib.md5(CONTENT).hexdigest()}"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(downloads.time, "sleep", lambda _: None)
    with serving({"/a": CONTENT}) as server:
        yield server


@pytest.fixture
def download(server, tmp_path):
    return Download(f"{server.url}/a", tmp_path / "a", CHECKSUM, len(CONTENT))


@pytest.mark.parametrize("lengths", [True, False])
def test_any_number_of_drops_costs_no_byte_twice(server, download, lengths):
    server.lengths, server.failures = lengths, [503, 429]
    assert download.whole().read_bytes() == CONTENT
    assert server.sent == len(CONTENT)


def test_a_later_run_goes_on_from_what_a_slice_read(server, download):
    with download.open() as file:
        assert file.read(10_000) == CONTENT[:10_000]
        with pytest.raises(FactspanError, match="Another process"):
            download.whole()
    assert not download.path.exists()
    assert download.missing == len(CONTENT) - server.sent > 80_000
    assert download.whole().read_bytes() == CONTENT
    assert server.sent == len(CONTENT)


def test_a_server_without_ranges_still_gives_the_right_file(server, download):
    download.partial.write_bytes(CONTENT[:777])
    server.ranges = False
    with pytest.raises(FactspanError, match="run the same command again"):
        download.whole()
    server.drop_after = len(CONTENT)
    assert download.whole().read_bytes() == CONTENT


def test_a_file_complete_but_not_renamed_is_only_verified(server, download):
    download.partial.write_bytes(CONTENT)
    assert download.whole().read_bytes() == CONTENT
    assert server.sent == 0


def test_wrong_bytes_are_thrown_away(download):
    download.partial.write_bytes(b"wrong")
    with pytest.raises(FactspanError, match="checksum"):
        download.whole()
    assert not download.path.exists()
    assert download.whole().read_bytes() == CONTENT


def test_a_missing_file_is_not_asked_for_again(server, download):
    server.failures = [503, 404]
    with pytest.raises(FactspanError, match="404"):
        download.whole()
    assert server.failures == [503]
