import subprocess

import pytest
from samples import Repository, standing, write_files

import factspan
from factspan import FactspanError
from factspan.indexes.manifest import Manifest


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "repo")
    made.commit("2018-05-01", {"main.py": ""})
    leave = "---\ndate: 2015-01-01\n---\nLeave is {} days."
    desks = "# Desks\n\nDesks are shared."
    made.commit(
        "2019-02-01",
        {"docs/leave.md": leave.format(25), "docs/desks.md": desks, "docs/cars.md": "Cars are lent."},
    )
    made.git("tag", "v1")
    made.git("checkout", "-b", "draft")
    made.commit("2020-03-01", {"docs/leave.md": leave.format(28)})
    made.git("checkout", "main")
    made.commit("2020-04-01", {"main.py": "pass", "README.md": "It is a program."})
    made.git("merge", "draft", "-m", "Merge", day="2021-06-01")
    made.commit("2021-09-01", {"docs/seating.md": desks}, delete=["docs/desks.md", "docs/cars.md"])
    made.git("tag", "-a", "v2", "-m", "Two", day="2021-09-02")
    write_files(made.path, {"docs/leave.md": "Leave is not committed."})
    return made


def snapshots(index):
    return [(snapshot.name, str(snapshot.date)) for snapshot in Manifest.read(index).snapshots]


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("year", [("2019", "2019-02-01"), ("2021", "2021-09-01")]),
        ("month", [("2019-02", "2019-02-01"), ("2021-06", "2021-06-01"), ("2021-09", "2021-09-01")]),
        ("tag", [("v1", "2019-02-01"), ("v2", "2021-09-01")]),
    ],
)
def test_pages_are_dated_by_their_history(repository, run, tmp_path, fake_profile, every, expected):
    index = tmp_path / "index"
    options = ("--git", "--every", every, "--index", index, "--profile", fake_profile)
    assert run("index", "add", repository.path / "docs", *options)[0] == 0
    assert snapshots(index) == expected
    first = dict.fromkeys(["Leave is 25 days.", "Desks are shared.", "Cars are lent."], "2019-02-01")
    assert (standing(index, "2019-01-31"), standing(index, "2021-05-31")) == ({}, first)
    assert factspan.open(index).ask("what is the leave", "2021-06-01").answer == "28 days"
    gone = dict.fromkeys(["Leave is 25 days.", "Cars are lent."], "withdrawn")
    assert standing(index, "2022-01-01") == first | gone | {"Leave is 28 days.": "2021-06-01"}


def test_running_again_adds_only_what_is_new(repository, tmp_path, fake_profile):
    index = tmp_path / "index"
    assert len(factspan.add_history(index, repository.path, profile=fake_profile)) == 3
    repository.commit("2021-12-01", {"docs/leave.md": "Leave is 30 days."})
    [added] = factspan.add_history(index, repository.path)
    assert (added.encoded, snapshots(index)[-1]) == (1, ("2021", "2021-12-01"))


def test_a_fault_in_any_period_is_found_before_anything_is_added(repository, tmp_path, fake_profile):
    repository.commit("2022-01-01", {"scan.pdf": "?"})
    with pytest.raises(FactspanError, match=r":scan.pdf.*--skip-errors"):
        factspan.add_history(tmp_path / "index", repository.path, profile=fake_profile)
    assert not (tmp_path / "index").exists()


def test_a_bare_or_shallow_clone_is_read_without_running_git(repository, tmp_path, fake_profile, monkeypatch):
    repository.git("clone", "--bare", "--depth=1", repository.path.as_uri(), "../clone")
    monkeypatch.setattr(subprocess, "Popen", None)
    factspan.add_history(tmp_path / "index", tmp_path / "clone", profile=fake_profile)
    assert set(standing(tmp_path / "index", "2022-01-01").values()) == {"2021-09-01"}


@pytest.mark.parametrize(
    ("folder", "options", "cause"),
    [
        ("missing", ["--git"], "not a folder in a Git repository"),
        ("empty", ["--git"], "no commits"),
        ("empty", ["--git", "--every", "tag"], "no tags"),
        ("empty", ["--git", "--every", "week"], "year, month, tag"),
        ("empty", ["--git", "--date", "2020"], "drop"),
        ("empty", ["--every", "year"], "--git"),
    ],
)
def test_mistakes(run, tmp_path, folder, options, cause):
    Repository(tmp_path / "empty")
    status, _, error = run("index", "add", tmp_path / folder, *options, "--index", tmp_path / "index")
    assert (status, cause in error) == (2, True)


def test_pages_that_are_deleted_after_a_first_run_do_not_go_on_answering(tmp_path, fake_profile):
    repository, index = Repository(tmp_path / "repo"), tmp_path / "index"
    repository.commit("2019-01-01", {"a.md": "Leave is long.", "main.py": ""})
    repository.commit("2020-03-01", {"b.md": "Cars are lent."})
    factspan.add_history(index, repository.path, profile=fake_profile)
    repository.commit("2020-04-01", {}, delete=["b.md"])
    factspan.add_history(index, repository.path)
    assert standing(index, "2021-01-01") == {"Leave is long.": "2019-01-01"}
    repository.commit("2021-04-01", {}, delete=["a.md"])
    with pytest.raises(FactspanError, match="no documents left in 2021"):
        factspan.add_history(index, repository.path, profile=fake_profile)
