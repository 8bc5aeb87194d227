import gzip
import hashlib
import io
import json
import random
import shutil
import tarfile

import pytest
from dumps import dpr, dump, multistream, page

import factspan
from factspan.data import blocks
from factspan.data.wiki import dumps, published
from factspan.indexes import estimate
from servers import serving

PASSAGES = "/dpr/wikipedia_split/psgs_w100.tsv.gz"
ITEM = "/download/enwiki-20210220/enwiki-20210220"
DUMP = f"{ITEM}-pages-articles-multistream.xml.bz2"
MAYOR = "Who is the mayor of Ashby?"


def md5(content):
    return hashlib.md5(content).hexdigest()


def noise(count):
    chance = random.Random(0)
    return [(f"Page {n}", f"{chance.randbytes(300).hex()}.") for n in range(count)]


def publish(server, monkeypatch, others=20):
    old = gzip.compress(dpr([("Ashby", "The mayor of Ashby is Ann Old."), *noise(others)]))
    ashby = ("Ashby", "{{Infobox town|river=Wend}}The mayor of Ashby is [[Ned New]].")
    new = multistream([page(title, ("2021-02-01", text)) for title, text in [ashby, *noise(others)]], 20)
    listed = f'<file name="{DUMP.rpartition("/")[2]}"><size>{len(new)}</size><md5>{md5(new)}</md5></file>'
    server.files.update({PASSAGES: old, DUMP: new, f"{ITEM}_files.xml": f"<files>{listed}</files>".encode()})
    monkeypatch.setattr(published, "_DPR", (published._DPR[0], f"md5:{md5(old)}", len(old)))


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("FACTSPAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(estimate, "_TRIAL_SECONDS", 0.05)
    with serving({}) as server:
        publish(server, monkeypatch)
        yield server


@pytest.fixture
def free(monkeypatch):
    def free(count):
        usage = shutil.disk_usage(".")._replace(free=count)
        monkeypatch.setattr(estimate.shutil, "disk_usage", lambda _: usage)

    free(10**13)
    return free


@pytest.fixture
def build(run, server, free, tmp_path, fake_profile):
    def build(*options, profile=fake_profile):
        return run(
            "wikipedia", "--index", build.index, "--mirror", server.url, "--profile", profile, *options
        )

    build.index = tmp_path / "index"
    build.listed = lambda: list(
        map(json.loads, run("index", "list", "--index", build.index, "--json")[1].splitlines())
    )
    return build


def test_both_snapshots_are_built_through_dropped_connections(build, server):
    status, _, said = build()
    assert status == 0
    assert said.index("Download:") < said.index("Disk:") < said.index("Time:") < said.index("Downloading")
    engine = factspan.open(build.index, policy="always")
    assert [engine.ask(MAYOR, as_of=day).answer for day in ("2019", "2021-02-20")] == ["Ann Old", "Ned New"]
    server.files.clear()
    assert build()[2].count("already holds") == 2


def test_a_small_disk_stops_it_before_any_download(build, server, free):
    free(10**9)
    status, _, said = build()
    assert (status, "1.0 GB free" in said, "--limit" in said) == (2, True, True)
    assert server.sent < 500
    assert not build.index.exists()


def test_a_dry_run_only_states_the_plan(build):
    assert "21,015,324 passages to encode" in build("--dry-run")[2]
    assert not build.index.exists()


def test_a_slice_fetches_little_and_is_marked(build, server, monkeypatch):
    for module in (blocks, dumps):
        monkeypatch.setattr(module, "BLOCK", 8000)
    publish(server, monkeypatch, others=3000)
    assert build("--limit", 10)[0] == 0
    assert [(s["name"], s["passages"], s["partial"]) for s in build.listed()] == [
        ("2018-12-20-first-10", 10, True),
        ("2021-02-20-first-10", 10, True),
    ]
    assert server.sent < sum(map(len, server.files.values())) / 3


def test_a_wrong_download_is_not_indexed_and_the_first_snapshot_stays(build, server):
    right, server.files[DUMP] = server.files[DUMP], multistream([page("A", ("2020-01-01", "Wrong."))])
    status, _, said = build()
    assert (status, "checksum" in said) == (2, True)
    assert [snapshot["name"] for snapshot in build.listed()] == ["2018-12-20"]
    server.files[DUMP] = right
    assert build()[0] == 0
    assert len(build.listed()) == 2


def test_local_files_need_a_date_and_no_server(build, server, tmp_path):
    history = page(
        "Ashby", ("2015-01-01", "The mayor of Ashby is Al."), ("2017-01-01", "The mayor of Ashby is Bo.")
    )
    (path := tmp_path / "history.xml").write_bytes(dump([history]))
    assert "--date" in build("--source", path)[2]
    assert build("--source", path, "--date", "2016-01-01")[0] == 0
    assert factspan.open(build.index, policy="always").ask(MAYOR, as_of="2018").answer == "Al"
    assert server.sent == 0


def test_the_paper_profile_imports_2018_and_cuts_2021_into_prose(
    build, server, monkeypatch, tiny_paper_profile
):
    import faiss
    import numpy as np

    vectors = faiss.IndexFlatIP(16)
    vectors.add(np.random.default_rng(0).normal(size=(21, 16)).astype("float32"))
    members = {
        "index": faiss.serialize_index(vectors).tobytes(),
        "docid": "".join(f"{n}\n" for n in range(1, 22)).encode(),
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"faiss.dpr/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    server.files["/dpr.tar.gz"] = content = packed.getvalue()
    monkeypatch.setitem(
        published._PREBUILT, "tiny", (f"{server.url}/dpr.tar.gz", f"md5:{md5(content)}", len(content))
    )
    profile = build.index.with_name("paper.toml")
    profile.write_text(f"extends = '{tiny_paper_profile}'\n[encoder]\nprebuilt = 'tiny'\n")
    status, _, said = build(profile=profile)
    assert status == 0, said
    assert "21 passages; 0 had to be encoded" in said
    assert build.listed()[1]["passages"] == 21  # Ashby's infobox is left out
