"""A private index of a handbook whose pages are revised, copied, renamed and deleted."""

import json

import pytest
from samples import confluence_export, standing, write_files, zipped

import factspan
from factspan.indexes.lineage import Changes

BEFORE = {
    "leave": "Leave is 25 days.\n\nIt is paid.",
    "pay": "Pay is monthly.",
    "desks": "Desks are shared.",
    "parking": "Parking is free.",
}
AFTER = {
    "leave": "Leave is 28 days.\n\nIt is paid.",
    "pay": BEFORE["pay"],
    "pay copy": BEFORE["pay"],
    "seating": BEFORE["desks"],
    "bikes": "Bikes are lent.",
}


def pages(texts):
    return {f"{name}.md": text for name, text in texts.items()}


LAYOUTS = {
    "one folder": lambda root, year, texts: renewed(root / "handbook", pages(texts)),
    "two folders": lambda root, year, texts: write_files(
        root / {2019: "old", 2022: "new"}[year], pages(texts)
    ),
    "zips": lambda root, year, texts: (
        write_files(
            root, {f"{year}.zip": zipped({f"h{year}/{name}": text for name, text in pages(texts).items()})}
        )
        / f"{year}.zip"
    ),
    "rows": lambda root, year, texts: (
        write_files(
            root,
            {f"{year}.json": json.dumps([{"title": name, "text": text} for name, text in texts.items()])},
        )
        / f"{year}.json"
    ),
}


def renewed(folder, files):
    for path in folder.glob("*"):
        path.unlink()
    return write_files(folder, files)


@pytest.fixture
def add(tmp_path, fake_profile):
    def add(path, date=None, **options):
        return factspan.add_snapshot(add.index, path, date=date, profile=fake_profile, **options)

    add.index = tmp_path / "index"
    return add


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_rules_of_a_private_index(add, tmp_path, layout):
    add(LAYOUTS[layout](tmp_path, 2019, BEFORE), "2019-01-01")
    added = add(LAYOUTS[layout](tmp_path, 2022, AFTER), "2022-01-01")
    [changes] = added.changes
    assert (changes.added, changes.changed, changes.unchanged, changes.gone, added.encoded) == (3, 1, 1, 2, 4)
    then = {text: "2019-01-01" for page in BEFORE.values() for text in page.split("\n\n")}
    assert standing(add.index, "2021-12-31") == then
    assert standing(add.index, "2022-01-01") == then | {
        "Leave is 25 days.": "withdrawn",
        "Leave is 28 days.": "2022-01-01",
        "Parking is free.": "withdrawn",
        "Bikes are lent.": "2022-01-01",
    }
    engine = factspan.open(add.index)
    assert engine.ask("what is the leave", "2023").answer == "28 days"
    assert [engine.ask("what is the parking", day).abstained for day in ("2020", "2023")] == [False, True]


def test_a_page_renamed_twice_keeps_its_age(add, tmp_path):
    for year, name in [(2019, "a"), (2020, "b"), (2021, "b"), (2022, "c")]:
        add(renewed(tmp_path / "h", pages({name: "Pay is monthly."})), f"{year}-01-01")
    assert standing(add.index, "2023-01-01") == {"Pay is monthly.": "2019-01-01"}


@pytest.mark.parametrize("order", [1, -1])
def test_each_confluence_export_is_a_new_zip(add, tmp_path, order):
    pay = {"Pay": ("Pay is monthly.", "Mar 03, 2018")}
    old = pay | {"Leave": ("Leave is 25 days.", "May 05, 2018"), "Cars": ("Cars are lent.", "Jan 01, 2017")}
    new = pay | {"Leave": ("Leave is 28 days.", "Jun 06, 2020")}
    exports = {
        "export-7.zip": confluence_export(old, "Jan 01, 2019"),
        "HR (1).zip": confluence_export(new, "Jan 01, 2022"),
    }
    for name, files in list(exports.items())[::order]:
        add(write_files(tmp_path, {name: zipped(files)}) / name)
    assert standing(add.index, "2018-04-01") == {
        "Pay is monthly.": "2018-03-03",
        "Cars are lent.": "2017-01-01",
    }
    assert factspan.open(add.index).ask("what is the leave", "2020-06-06").answer == "28 days"
    assert standing(add.index, "2022-01-01") == {
        "Pay is monthly.": "2018-03-03",
        "Leave is 25 days.": "withdrawn",
        "Leave is 28 days.": "2020-06-06",
        "Cars are lent.": "withdrawn",
    }


def test_a_copy_that_kept_its_original_s_date_does_not_leak_its_edit(add, tmp_path):
    page = "---\ndate: 2018-01-01\n---\n# Leave\n\nIt is paid.\n\nLeave is {} days."
    add(renewed(tmp_path / "h", {"a.md": page.format(25)}), "2019-01-01")
    for day in ("2022-01-01", "2023-01-01"):
        add(renewed(tmp_path / "h", {"b.md": page.format(28)}), day)
        assert set(standing(add.index, "2021-12-31")) == {"It is paid.", "Leave is 25 days."}


def test_two_teams_pages_of_one_name_are_not_versions(add, tmp_path):
    for team, day in [("hr", "2019"), ("ops", "2020")]:
        texts = {"README": f"This is {team}.", "faq": f"Ask {team}.", team: f"On {team}."}
        added = add(write_files(tmp_path / team / "docs", pages(texts)), day)
    assert added.changes == [Changes(str(tmp_path / "ops" / "docs"), added=3)]
    assert "withdrawn" not in standing(add.index, "2021-01-01").values()


def test_one_revised_page_replaces_only_itself(add, tmp_path):
    add(write_files(tmp_path / "h", pages(BEFORE)), "2019")
    add(write_files(tmp_path, {"pay.md": "Pay is weekly."}) / "pay.md", "2020")
    assert [t for t, day in standing(add.index, "2021-01-01").items() if day == "withdrawn"] == [
        BEFORE["pay"]
    ]


@pytest.mark.parametrize(("options", "withdrawn"), [({}, 2), ({"source": "UK"}, 0), ({"append": True}, 1)])
def test_the_user_may_say_that_a_source_is_another(add, tmp_path, options, withdrawn):
    add(write_files(tmp_path / "us", pages(BEFORE)), "2019")
    add(write_files(tmp_path / "uk", pages(AFTER)), "2020", **options)
    assert list(standing(add.index, "2021-01-01").values()).count("withdrawn") == withdrawn


def test_sources_side_by_side_stay_apart(add, tmp_path):
    us, uk = write_files(tmp_path / "us", pages(BEFORE)), write_files(tmp_path / "uk", pages(AFTER))
    add(us, "2019")
    add(uk, "2019", append=True)
    add(us, "2020")
    assert "withdrawn" not in standing(add.index, "2021-01-01").values()


def test_the_user_may_say_that_a_source_is_the_same(add, tmp_path):
    add(write_files(tmp_path / "a", {"a.md": "Old."}), "2019", source="wiki")
    add(write_files(tmp_path / "b", {"b.md": "New."}), "2020", source="wiki")
    assert standing(add.index, "2021-01-01")["Old."] == "withdrawn"


def test_a_feed_that_rolls_on_withdraws_nothing(add, tmp_path):
    for start in (1, 2):
        rows = [
            {"id": f"n{n}", "text": f"News {n}.", "date": f"2020-01-0{n}"} for n in range(start, start + 4)
        ]
        add(write_files(tmp_path, {f"{start}.json": json.dumps(rows)}) / f"{start}.json", f"2020-02-0{start}")
    assert "withdrawn" not in standing(add.index, "2021-01-01").values()


def test_the_summary_says_what_changed(run, tmp_path, fake_profile):
    for name, texts, day in [("old", BEFORE, "2019"), ("new", AFTER, "2022")]:
        folder = write_files(tmp_path / name, pages(texts) | {"logo.png": ""})
        summary = run(
            "index", "add", folder, "--date", day, "--index", tmp_path / "i", "--profile", fake_profile
        )[2]
    assert "Documents: 3 added, 1 changed, 1 unchanged, 2 gone." in summary
    assert f"Taken for a version of {tmp_path / 'old'}" in summary
    assert "Passed over 1, a picture: logo.png." in summary


def test_adding_a_snapshot_twice_keeps_what_was_known_of_a_renamed_page(add, tmp_path):
    page = "---\ndate: 2019-01-01\n---\nLeave is 25 days.\n\nIt is paid."
    add(renewed(tmp_path / "h", {"a.md": page}), "2020-01-01")
    for _ in range(2):
        add(renewed(tmp_path / "h", {"b.md": page + "\n\nBikes are lent."}), "2022-01-01")
        assert "Bikes are lent." not in standing(add.index, "2021-12-31")


def test_rows_numbered_from_one_are_versions_only_within_a_series_of_files(add, tmp_path):
    tables = {"hr-1.csv": "Leave is 25 days.", "it.csv": "Mail is slow.", "hr-2.csv": "Leave is 28 days."}
    write_files(tmp_path, {name: f"id,text\n1,{text}\n" for name, text in tables.items()})
    for year, name in enumerate(tables, 2019):
        add(tmp_path / name, f"{year}-01-01")
    assert list(standing(add.index, "2020-06-01").values()) == ["2019-01-01", "2020-01-01"]
    assert list(standing(add.index, "2021-06-01").values()) == ["withdrawn", "2020-01-01", "2021-01-01"]


def test_a_date_column_may_name_its_time_zone_in_brackets(add, tmp_path):
    write_files(tmp_path, {"d.csv": "Text,Created,Modified (UTC)\nLeave is long.,2019-01-01,2023-01-01\n"})
    add(tmp_path / "d.csv")
    assert standing(add.index, "2023-01-01") == {"Leave is long.": "2023-01-01"}


def test_a_wiki_gives_neither_comments_nor_struck_out_text(add, tmp_path):
    body = '<p>Pay is <span style="text-decoration: line-through">9</span> 10<sup>6</sup> a year.</p>'
    export = confluence_export({"Pay": (body, "Mar 01, 2020"), "Empty": ("", "Mar 01, 2020")}, "Jan 05, 2022")
    add(write_files(tmp_path / "export", export))
    assert list(standing(add.index, "2022-01-05")) == ["Pay is 10⁶ a year."]
