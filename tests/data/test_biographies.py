import json
from datetime import date, timedelta
from itertools import pairwise

import pytest
from dumps import dump, page

from factspan.data.dated import read_dated
from factspan.data.wiki.biographies import SPLITS


def biography(title, days, box="Infobox person\n| birth_date = {{birth date|1960|2|21}}"):
    text = "{{%s\n| image = a.jpg | club = [[Club %s]]}}\n'''%s''' plays.\n\nMore.\n== Life ==\nLong."
    return page(title, *((day, text % (box, day, title)) for day in days))


def monthly(start, count):
    return [date(start, 1, 1) + timedelta(30 * n) for n in range(count)]


@pytest.fixture
def make(run, tmp_path):
    def make(files, *options, out="out"):
        for number, pages in enumerate(files):
            (tmp_path / f"{number}.xml").write_bytes(dump(pages))
        paths = [tmp_path / f"{number}.xml" for number in range(len(files))]
        status, _, said = run("tempwikibio", *paths, "--out", tmp_path / out, *options)
        if status:
            return said
        lines = {
            split: (tmp_path / out / f"{split}.jsonl").read_text("utf-8").splitlines() for split in SPLITS
        }
        return {split: list(map(json.loads, lines[split])) for split in SPLITS}

    return make


def test_the_latest_complete_revision_of_each_period_is_taken(make, tmp_path):
    days = monthly(2005, 150)
    broken = (
        b"<revision><timestamp>2017-12-01T00:00:00Z</timestamp><text>{{Infobox person|a=b</text></revision>"
    )
    pages = [biography("Jan", days[::-1]).replace(b"</page>", broken + b"</page>")]
    rows = make([pages], "--test-share", 0)["train"]
    assert rows[0] == {
        "source": f"birth_date[February 21, 1960] club[Club {rows[0]['date']}]",
        "target": "Jan plays.",
        "date": rows[0]["date"],
        "title": "Jan",
    }
    picked = [date.fromisoformat(row["date"]) for row in rows]
    gaps = [(later - earlier).days for earlier, later in pairwise([days[5], *picked[:-1]])]
    assert 240 <= min(gaps) < max(gaps) <= 480
    assert picked[-1] == days[-1]
    assert len(read_dated(tmp_path / "out" / "train.jsonl", targets=True)) == len(rows)


def test_splits_share_no_subject_and_keep_to_their_time(make):
    pages = [biography(f"Person {n}", monthly(2016, 84)[::4]) for n in range(80)]
    splits = make([pages], "--test-share", 0.2)
    subjects = [{row["title"] for row in rows} for rows in splits.values()]
    assert all(subjects)
    assert sum(map(len, subjects)) == len(set.union(*subjects)) == 80
    for split, rows in splits.items():
        assert all(("2019" <= row["date"] < "2022") == (split == "test-future") for row in rows)
    assert make([pages[:30], pages[30:]], "--test-share", 0.2, out="again") == splits


def test_what_is_no_biography_or_too_short_is_left_out(make, tmp_path):
    town = biography("Ash by", monthly(2010, 20), box="Infobox town")
    assert "pages-meta-history" in make([[town, biography("Brief", monthly(2010, 5))]])
    assert not list((tmp_path / "out").iterdir())
    (titles := tmp_path / "titles.txt").write_text("Ash_by\n")
    splits = make([[town, biography("Jan", monthly(2010, 20))]], "--titles", titles)
    assert {row["title"] for rows in splits.values() for row in rows} == {"Ash by"}
    assert "new folder" in make([[town]])
