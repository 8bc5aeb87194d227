import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from filelock import FileLock

import factspan
from factspan import FactspanError
from factspan.indexes.manifest import Manifest
from factspan.indexes.store import Store, verify
from fakes import WordEncoder, write_rows


def rows(*numbers):
    return [{"id": n, "text": f"Fact number {n} is secret{n}."} for n in numbers]


def texts(index):
    assert verify(index) == []
    return sorted(
        text
        for shard in Store.open(index).shards
        for table in shard.texts()
        for text in table["text"].to_pylist()
    )


def expected(*numbers):
    return sorted(row["text"] for row in rows(*numbers))


def files(index):
    return {p: p.read_bytes() for p in [index / "manifest.json", *(index / "data").iterdir()]}


def test_shared_text_is_encoded_once(add):
    encoder = WordEncoder()
    add(rows(1, 2), "2018", encoder=encoder)
    added = add(rows(1, 2, 3), "2021", encoder=encoder)
    assert len(encoder.seen) == 3
    assert (added.encoded, added.snapshot.passages, added.snapshot.new_passages) == (1, 3, 1)


def test_removing_frees_the_text_but_not_what_is_shared(add):
    add(rows(1, 2), "2018-01-01")
    add(rows(2, 3), "2021-01-01")
    factspan.remove_snapshot(add.index, "2018-01-01")
    assert texts(add.index) == expected(2, 3)
    assert not any(b"secret1" in path.read_bytes() for path in add.index.rglob("*") if path.is_file())
    assert factspan.open(add.index).ask("fact number 2", "2021").answer == "secret2"
    factspan.remove_snapshot(add.index, "2021-01-01")
    assert factspan.open(add.index).ask("fact number 2", "2021").answer is None
    assert add(rows(1), "2022").encoded == 1


def test_the_same_source_updates_its_own_rows(add):
    add(rows(1, 2, 3), "2020")
    add(rows(9), "2020", source="other.jsonl", append=True)
    add(rows(1, 2, 4), "2020")
    assert texts(add.index) == expected(1, 2, 4, 9)


def test_appending_keeps_documents_but_overwrites_their_old_text(add):
    add(rows(1, 2, 3), "2020")
    add([{"id": 1, "text": "Changed."}], "2020", append=True)
    assert texts(add.index) == ["Changed.", *expected(2, 3)]


def test_replacing_overwrites(add):
    add(rows(1, 2, 3), "2020", name="wiki")
    add(rows(7), "2021", name="wiki", source="other.jsonl", replace=True)
    assert texts(add.index) == expected(7)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (rows(4), {"source": "other.jsonl"}, "other sources"),
        (rows(1), {}, "drop 2 of 3"),
        (rows(1, 2, 3), {"limit": 2}, "cut the whole snapshot"),
        (rows(1, 2, 3), {"date": "2021", "name": "2020-12-31"}, "is dated 2020-12-31"),
        (rows(4), {"date": "2021", "world": True}, "private index"),
        (rows(4), {"date": "2021", "profile": "base"}, "made with the encoder fakes:WordEncoder"),
        (rows(4), {"date": None}, "--date"),
        (rows(1, 2, 4), {"date": None, "name": "2020-12-31"}, "is dated 2020-12-31"),
        (rows(1, 2, 4), {"date": None, "name": "2020-12-31", "replace": True}, "--date"),
        (rows(4), {"append": True, "replace": True}, "contradict"),
        ([*rows(4), {"other": "x"}], {"date": "2021"}, 'line 2: the row has no "text"'),
        ([*rows(4), {"text": "x", "date": "03/04/2021"}], {"date": "2021"}, "line 2: .* could be"),
        ([], {"date": "2021"}, "no documents"),
    ],
)
def test_a_refusal_leaves_the_index_as_it_was(add, content, options, cause):
    add(rows(1, 2, 3), "2020")
    before = files(add.index)
    with pytest.raises(FactspanError, match=cause):
        add(content, **{"date": "2020", **options})
    assert files(add.index) == before


def test_a_failed_first_build_leaves_no_folder(add):
    with pytest.raises(FactspanError):
        add([{"other": "x"}], "2020")
    assert not add.index.exists()


def test_a_folder_of_other_things_is_left_alone(add):
    (add.index / "data").mkdir(parents=True)
    with pytest.raises(FactspanError, match="other than an index"):
        add(rows(1), "2020")


def test_the_date_may_come_from_the_file_name_or_the_rows(add):
    assert add(rows(1), source="wiki-2019-05-04.jsonl").snapshot.date == date(2019, 5, 4)
    assert add([{"text": "News.", "date": "2001"}]).snapshot.date == date.today()


def test_a_second_writer_is_refused_while_readers_go_on(add):
    add(rows(1), "2020")
    with FileLock(add.index / "writer.lock"):
        with pytest.raises(FactspanError, match="Another process"):
            add(rows(2), "2021")
        assert texts(add.index) == expected(1)


def test_an_open_reader_outlives_its_files(add):
    add(rows(1), "2020")
    engine = factspan.open(add.index)
    add(rows(2), "2020", replace=True)
    assert engine.ask("fact number 1", "2021").answer == "secret1"


KILLED = """
import os, sys, factspan, fakes
from factspan.indexes import intake
intake.BATCH, intake.SAVE_AFTER = 4, 0
class Dying(fakes.WordEncoder):
    def passages(self, passages, done):
        if len(self.seen) == 8:
            os._exit(9)
        return super().passages(passages, done)
factspan.add_snapshot(sys.argv[1], sys.argv[2], date="2021", encoder=Dying())
"""


def test_a_killed_build_shows_nothing_and_goes_on(add, tmp_path):
    add(rows(0), "2020")
    source = write_rows(tmp_path / "big.jsonl", rows(*range(1, 12)))
    killed = subprocess.run([sys.executable, "-c", KILLED, add.index, source], cwd=Path(__file__).parents[1])
    assert killed.returncode == 9
    assert texts(add.index) == expected(0)
    assert factspan.add_snapshot(add.index, source, date="2021").encoded == 3
    assert texts(add.index) == expected(*range(12))
    assert factspan.open(add.index).ask("fact number 10", "2021").answer == "secret10"


def test_verify_names_each_damaged_file(add):
    add(rows(1), "2020")
    flipped, missing, *_ = (file.path(add.index) for file in Manifest.read(add.index).files)
    flipped.write_bytes(flipped.read_bytes().replace(b"secret1", b"secret2"))
    missing.unlink()
    assert verify(add.index) == [f"{flipped} does not match its checksum", f"{missing} is missing"]
    with pytest.raises(FactspanError, match=missing.name):
        factspan.open(add.index)


def test_damage_is_named_rather_than_copied(add):
    add(rows(1, 2), "2020")
    add(rows(2), "2021")
    damaged = Manifest.read(add.index).shards[0].passages.path(add.index)
    damaged.write_bytes(damaged.read_bytes().replace(b"secret2", b"secret3"))
    with pytest.raises(FactspanError, match=damaged.name):
        factspan.remove_snapshot(add.index, "2020-12-31")
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(FactspanError, match=damaged.name):
        factspan.open(add.index)


def test_a_later_format_is_refused(add):
    add(rows(1), "2020")
    (add.index / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(FactspanError, match="format 99"):
        factspan.open(add.index)
