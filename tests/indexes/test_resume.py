"""Builds that are stopped, and builds on a cluster: each ends with the index of a plain run."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from numbered import Numbered, NumberEncoder, contents

import factspan
from factspan import FactspanError
from factspan.indexes import workers, writer
from factspan.indexes.draft import unfinished
from factspan.indexes.manifest import Manifest
from factspan.indexes.parsing import parse
from fakes import write_rows

PATHS = os.pathsep.join(map(str, Path(__file__).parents[1:3]))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")


@pytest.fixture
def build(tmp_path, fake_profile):
    def build(source, year, index="index", **options):
        options = {"world": True, "profile": fake_profile, "encoder": NumberEncoder(), **options}
        return factspan.add_snapshot(tmp_path / index, source, date=year, **options)

    return build


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(workers.Local, "window", 100)
    monkeypatch.setattr(workers.Local, "parse", lambda _, chunks: (parse(chunk) for chunk in chunks))


def state(index):
    return contents(index), Manifest.read(index).snapshots


def nothing_is_left_over(index):
    named = {file.name for file in Manifest.read(index).files}
    return {path.name for path in (index / "data").iterdir()} == named and not unfinished(index)


class Interrupted(NumberEncoder):
    def __init__(self, at):
        self.at = at

    def passages(self, passages, done):
        if ("", f"Fact {self.at}.") in passages:
            raise KeyboardInterrupt
        return super().passages(passages, done)


KILLS = """
import os, shutil, signal, sys
import faiss, pyarrow.compute
import factspan
from factspan.indexes import build, parsing, workers, writer
from numbered import Numbered, NumberEncoder

workers.Local.window, writer.COMPRESS_FROM = 100, 400
workers.Local.parse = lambda _, chunks: (parsing.parse(chunk) for chunk in chunks)
for point in range(1, 999, 7):
    shutil.copytree("before", f"killed-{point}")
    if not os.fork():
        left = iter(range(point - 1))
        os.fsync = lambda _: next(left, None) is None and os.kill(os.getpid(), signal.SIGKILL)
        options = {"date": "2020", "replace": True, "encoder": NumberEncoder()}
        factspan.add_snapshot(f"killed-{point}", Numbered(50, 550), **options)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@posix
def test_a_kill_at_any_write_leaves_a_whole_index_and_goes_on(build, tmp_path, small_steps, monkeypatch):
    monkeypatch.setattr(writer, "COMPRESS_FROM", 400)
    for index in ("before", "after"):
        build(Numbered(0, 100), "2020", index)
    build(Numbered(50, 550), "2020", "after", replace=True)
    before, after = state(tmp_path / "before"), state(tmp_path / "after")
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": PATHS}
    subprocess.run([sys.executable, "-c", KILLS], cwd=tmp_path, env=environment, check=True)
    redone = []
    for index in sorted(tmp_path.glob("killed-*"), key=lambda path: int(path.name[7:])):
        assert state(index) in (before, after)
        source = Numbered(50, 550)
        committed = state(index) == after
        encoded = build(source, "2020", index, replace=True).encoded
        redone += [] if committed else [(encoded, source.begun_at[0])]
        assert state(index) == after
        assert nothing_is_left_over(index)
    assert sorted(redone, key=lambda pair: (-pair[0], pair[1])) == redone
    assert (redone[0], redone[-1]) == ((450, 0), (0, 550))
    assert len({encoded for encoded, _ in redone}) >= 5


@posix
def test_a_full_disk_is_named_and_loses_nothing(build, tmp_path, small_steps):
    import resource

    build(Numbered(0, 100), "2020")
    before, limits = state(tmp_path / "index"), resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
        with pytest.raises(FactspanError, match="free some space"):
            build(Numbered(0, 1500), "2021")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert state(tmp_path / "index") == before
    assert build(Numbered(0, 1500), "2021").encoded == 0
    assert nothing_is_left_over(tmp_path / "index")


def test_stopped_work_outlives_other_changes_to_the_index(build, tmp_path, small_steps):
    index = tmp_path / "index"
    build(Numbered(0, 100), "2018")
    with pytest.raises(KeyboardInterrupt):
        build(Numbered(0, 600, "large"), "2021", encoder=Interrupted(400))
    build(Numbered(350, 360), "2019")
    factspan.remove_snapshot(index, "2018-12-31")
    assert unfinished(index) == ["2021-12-31"]
    assert not any(b"Fact 50." in path.read_bytes() for path in (index / "data").iterdir())
    assert build(Numbered(0, 600, "large"), "2021").encoded == 300
    stored = contents(index)
    assert sorted(stored) == sorted(f"Fact {n}." for n in range(600))
    assert all(
        v == pytest.approx(NumberEncoder.of([int(text[5:-1])])[0], abs=0.01) for text, v in stored.items()
    )
    assert sum(shard.rows for shard in Manifest.read(index).shards) == 600
    assert nothing_is_left_over(index)


def test_a_changed_source_is_read_again_and_a_lost_file_made_again(build, tmp_path, small_steps):
    with pytest.raises(KeyboardInterrupt):
        build(Numbered(0, 600), "2021", encoder=Interrupted(300))
    next((tmp_path / "index" / "data").glob("*.vectors")).unlink()
    assert build(source := Numbered(0, 500), "2021").encoded == 300
    assert source.begun_at == [0]
    assert len(contents(tmp_path / "index")) == 500


def test_an_unfinished_build_can_be_removed(build, tmp_path, small_steps):
    with pytest.raises(KeyboardInterrupt):
        build(Numbered(0, 600), "2021", encoder=Interrupted(300))
    factspan.remove_snapshot(tmp_path / "index", "2021-12-31")
    assert not list((tmp_path / "index" / "data").iterdir())


def test_chunks_are_parsed_in_other_processes_in_order(build, tmp_path):
    assert build([Numbered(0, 900, "a"), Numbered(900, 2000, "b")], "2021", limit=1234).encoded == 1234
    assert list(contents(tmp_path / "index")) == [f"Fact {n}." for n in range(1234)]
    with pytest.raises(FactspanError, match=r"^Fact -1 is damaged"):
        build(Numbered(-300, 0), "2022")


@pytest.fixture
def ray_on_loopback(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # read on import, and on Linux too
    # Without this file, Ray asks the cloud providers' metadata addresses, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", PATHS)
    ray = pytest.importorskip("ray")
    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
    return ray


@pytest.fixture
def ray_address(ray_on_loopback):
    ray = ray_on_loopback
    cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)
    yield cluster.address_info["gcs_address"]
    ray.shutdown()


@posix
def test_a_cluster_with_a_worker_killed_builds_the_same_index(
    build, tmp_path, ray_address, run, fake_profile
):
    mark = tmp_path / "killed"

    class KilledOnce(NumberEncoder):
        def passages(self, passages, done):
            if ("", "Fact 300.") in passages and not mark.exists():
                mark.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return super().passages(passages, done)

    assert build(Numbered(0, 700), "2021", "cluster", ray=ray_address, encoder=KilledOnce()).encoded == 700
    assert int(mark.read_text()) != os.getpid()
    with pytest.raises(FactspanError, match=r"^Fact -1 is damaged"):
        build(Numbered(-1, 0), "2022", "cluster", ray=ray_address)
    build(Numbered(0, 700), "2021")
    assert state(tmp_path / "cluster") == state(tmp_path / "index")

    source = write_rows(tmp_path / "rows.jsonl", [{"text": "The mayor of Ashby is Ann Old.", "date": "2020"}])
    index = ("--index", tmp_path / "by-command")
    assert run("index", "add", source, *index, "--ray", ray_address, "--profile", fake_profile)[0] == 0
    assert "Ann Old" in run("ask", "who is the mayor of ashby", *index)[1]


def test_an_address_without_a_cluster_is_refused_at_once(build, tmp_path, ray_on_loopback):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(FactspanError, match="Cannot reach a Ray cluster"):
            build(Numbered(0, 1), "2021", ray=f"127.0.0.1:{unheard.getsockname()[1]}")
    assert not (tmp_path / "index").exists()


def test_removing_takes_a_stopped_build_first_and_goes_on_when_stopped(
    build, tmp_path, small_steps, monkeypatch
):
    index = tmp_path / "index"
    for year in ("2020", "2021"):
        build(Numbered(0, 100), year)
    before = state(index)
    with pytest.raises(KeyboardInterrupt):
        build(Numbered(0, 600), "2021", encoder=Interrupted(300))
    assert not factspan.remove_snapshot(index, "2021-12-31")
    assert state(index) == before and nothing_is_left_over(index)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(writer.Writer, "commit", lambda *_: sys.exit())
        factspan.remove_snapshot(index, "2021-12-31")
    assert factspan.remove_snapshot(index, "2021-12-31")
    assert [snapshot.name for snapshot in Manifest.read(index).snapshots] == ["2020-12-31"]
